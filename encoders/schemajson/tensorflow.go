package schemajson

import (
	"fmt"
	"strconv"
	"strings"

	"tuskfs/decoders/record"
	"tuskfs/selection/shape"
)

// contextFeatures names the field of a SequenceExample's record that is like an Example.
const contextFeatures = "context"

// parsers tells TensorFlow how to parse Examples and the two parts of SequenceExamples.
// A description is Python source. A spec is the same as data: getattr(tf.io, f["class"])(**f["args"]).
type parsers struct {
	FeatureDescription  string            `json:"feature_description,omitempty"`
	FeatureSpec         map[string]parser `json:"feature_spec,omitempty"`
	ContextDescription  string            `json:"context_description,omitempty"`
	ContextSpec         map[string]parser `json:"context_spec,omitempty"`
	SequenceDescription string            `json:"sequence_description,omitempty"`
	SequenceSpec        map[string]parser `json:"sequence_spec,omitempty"`
}

// A parser is a call of a feature class in tf.io.
type parser struct {
	Class string `json:"class"`
	Args  struct {
		Shape        []int64 `json:"shape,omitzero"`
		Dtype        string  `json:"dtype"`
		AllowMissing bool    `json:"allow_missing,omitempty"`
	} `json:"args"`
}

func describeParsers(root *shape.Shape) (p parsers) {
	p.FeatureDescription, p.FeatureSpec = describeFeatures(root, featureParser)
	if context := root.Named(contextFeatures); context != nil {
		p.ContextDescription, p.ContextSpec = describeFeatures(context, featureParser)
	}
	if lists := root.Named(shape.FeatureLists); lists != nil {
		p.SequenceDescription, p.SequenceSpec = describeFeatures(lists, sequenceParser)
	}
	return p
}

// describeFeatures leaves out a feature that has no kind or several, which TensorFlow cannot parse.
func describeFeatures(parent *shape.Shape, choose func(parent, feature *shape.Shape) parser) (string, map[string]parser) {
	var entries []string
	spec := map[string]parser{}
	for _, feature := range parent.Ordered() {
		if p := choose(parent, feature); p.Args.Dtype != "" {
			spec[feature.Name] = p
			entries = append(entries, pythonString(feature.Name)+": "+p.python())
		}
	}
	if len(entries) == 0 {
		return "", nil
	}
	return "{" + strings.Join(entries, ", ") + "}", spec
}

func featureParser(parent, feature *shape.Shape) parser {
	return listParser(feature, "FixedLenFeature", feature.Lists == parent.Structs)
}

func sequenceParser(parent, list *shape.Shape) parser {
	if list.Elem == nil {
		return parser{}
	}
	p := listParser(list.Elem, "FixedLenSequenceFeature", list.Elem.Nulls == 0)
	p.Args.AllowMissing = p.Args.Shape != nil && list.Lists < parent.Structs
	return p
}

// listParser takes the fixed class for lists that are always there and have one length.
func listParser(list *shape.Shape, fixedClass string, always bool) (p parser) {
	if list.Elem == nil {
		return p
	}
	p.Class = "VarLenFeature"
	p.Args.Dtype = map[shape.Kinds]string{
		shape.KindsOf(record.Int): "int64", shape.KindsOf(record.Float32): "float32", shape.KindsOf(record.Bytes): "string",
	}[list.Elem.Seen|list.Elem.Promised]
	if always && list.MinLen == list.MaxLen && list.MaxLen > 0 {
		p.Class, p.Args.Shape = fixedClass, []int64{}
		if list.MaxLen > 1 {
			p.Args.Shape = []int64{list.MaxLen}
		}
	}
	return p
}

func (p parser) python() string {
	args := "tf." + p.Args.Dtype
	if p.Args.Shape != nil {
		args = fmt.Sprint(p.Args.Shape, ", ", args)
	}
	if p.Args.AllowMissing {
		args += ", allow_missing=True"
	}
	return "tf.io." + p.Class + "(" + args + ")"
}

// pythonString uses single quotes, which JSON leaves alone. Python reads Go's escapes alike.
func pythonString(text string) string {
	quoted := strconv.Quote(text)
	return "'" + strings.ReplaceAll(quoted[1:len(quoted)-1], "'", `\'`) + "'"
}

// featureKinds names the kinds of a feature, or of a feature list's steps, as the Feature message does.
func featureKinds(list *shape.Shape) (names []string) {
	if list.Elem == nil {
		return nil
	}
	if list.Elem.Elem != nil {
		return featureKinds(list.Elem)
	}
	kinds := list.Elem.Seen | list.Elem.Promised
	for i, kind := range []record.Kind{record.Bytes, record.Float32, record.Int} {
		if kinds.Has(kind) {
			names = append(names, [...]string{"bytes_list", "float_list", "int64_list"}[i])
		}
	}
	return names
}
