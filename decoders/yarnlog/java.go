package yarnlog

import (
	"errors"
	"slices"
)

// This file reads Java's serialization of objects, in which an IFile's index is stored. It runs no code of theirs.

const (
	javaMagic = "\xac\xed\x00\x05"
	// firstHandle is the number by which a stream refers back to its first string, class or object.
	firstHandle = 0x7e0000
	// maxJavaDepth bounds the nesting of objects, and the ancestors of a class. An index nests seven deep.
	maxJavaDepth = 32
	// hasWriteMethod marks a class whose objects have more values after their fields, as collections do.
	hasWriteMethod = 0x01
)

// The tags that start a value.
const (
	javaNull          = 0x70
	javaReference     = 0x71
	javaClassDesc     = 0x72
	javaNewObject     = 0x73
	javaString        = 0x74
	javaArray         = 0x75
	javaClassObject   = 0x76
	javaBlockData     = 0x77
	javaEndBlockData  = 0x78
	javaBlockDataLong = 0x7a
	javaLongString    = 0x7c
	javaEnum          = 0x7e
)

var errJava = errors.New("it is not what Java's serialization writes")

// A javaObject holds an object's fields by name: strings, and the bits of primitive values as int64.
type javaObject map[string]any

func (o javaObject) text(field string) string {
	s, _ := o[field].(string)
	return s
}

func (o javaObject) number(field string) int64 {
	n, _ := o[field].(int64)
	return n
}

type javaClass struct {
	name   string
	flags  int64
	fields []javaField
	// lineage lists the class's ancestors, the oldest first, and then itself. It is empty until the class is read.
	lineage []*javaClass
}

type javaField struct {
	name string
	// width is that of a primitive value, or 0 for an object.
	width int
}

// endOfValues is the value that ends what a class's own write method wrote.
type endOfValues struct{}

type javaReader struct {
	*fields
	// handles holds the strings and classes that may be referred to again, and nil for other values.
	handles []any
	depth   int
	visit   func(class string, o javaObject) error
}

// walkJava calls visit with each object in data, the inner ones first.
func walkJava(data []byte, visit func(class string, o javaObject) error) error {
	r := &javaReader{fields: fieldsOf(data), visit: visit}
	if r.text(int64(len(javaMagic))) != javaMagic {
		return errJava
	}
	r.value()
	return r.err
}

// value returns a string, a *javaClass, endOfValues, or nil for anything else.
func (r *javaReader) value() any {
	r.depth++
	defer func() { r.depth-- }()
	switch tag := r.number(1); {
	case r.depth > maxJavaDepth:
		r.fail(errJava)
	case tag == javaReference:
		if handle := r.number(4) - firstHandle; handle >= 0 && handle < int64(len(r.handles)) {
			return r.handles[handle]
		}
		r.fail(errJava)
	case tag == javaString:
		return r.keep(r.utf())
	case tag == javaClassDesc:
		return r.classDesc()
	case tag == javaEndBlockData:
		return endOfValues{}
	case tag == javaNewObject:
		r.object(r.class())
	default:
		r.skipValue(tag)
	}
	return nil
}

func (r *javaReader) skipValue(tag int64) {
	switch tag {
	case javaNull:
	case javaBlockData:
		r.skip(r.number(1))
	case javaBlockDataLong:
		r.skip(r.number(4))
	case javaLongString:
		r.keep(nil)
		r.skip(r.number(8))
	case javaClassObject:
		r.class()
		r.keep(nil)
	case javaEnum:
		r.class()
		r.keep(nil)
		r.value()
	case javaArray:
		r.array(r.class())
	default:
		r.fail(errJava)
	}
}

func (r *javaReader) keep(value any) any {
	r.handles = append(r.handles, value)
	return value
}

func (r *javaReader) class() *javaClass {
	c, ok := r.value().(*javaClass)
	if !ok {
		r.fail(errJava)
		return &javaClass{}
	}
	return c
}

func (r *javaReader) classDesc() *javaClass {
	c := &javaClass{name: r.utf()}
	r.keep(c)
	r.number(8) // the serialVersionUID
	c.flags = r.number(1)
	for count := r.number(2); count > 0 && r.err == nil; count-- {
		field := javaField{width: primitiveWidth(byte(r.number(1))), name: r.utf()}
		if field.width == 0 {
			r.value() // the name of the field's class
		}
		c.fields = append(c.fields, field)
	}
	r.skipToEnd()
	var ancestors []*javaClass
	if parent, ok := r.value().(*javaClass); ok {
		ancestors = parent.lineage
	}
	if len(ancestors) >= maxJavaDepth {
		r.fail(errJava)
	}
	c.lineage = slices.Concat(ancestors, []*javaClass{c})
	return c
}

func primitiveWidth(code byte) int {
	switch code {
	case 'B', 'Z':
		return 1
	case 'C', 'S':
		return 2
	case 'F', 'I':
		return 4
	case 'D', 'J':
		return 8
	}
	return 0
}

func (r *javaReader) skipToEnd() {
	for r.err == nil {
		if _, isEnd := r.value().(endOfValues); isEnd {
			return
		}
	}
}

func (r *javaReader) object(class *javaClass) {
	r.keep(nil)
	o := javaObject{}
	for _, c := range class.lineage {
		for i := 0; i < len(c.fields) && r.err == nil; i++ {
			if field := c.fields[i]; field.width > 0 {
				o[field.name] = r.number(field.width)
			} else {
				o[field.name] = r.value()
			}
		}
		if c.flags&hasWriteMethod != 0 {
			r.skipToEnd()
		}
	}
	if r.err == nil {
		r.err = r.visit(class.name, o)
	}
}

func (r *javaReader) array(class *javaClass) {
	r.keep(nil)
	count := r.number(4)
	if len(class.name) == len("[I") {
		r.skip(count * int64(primitiveWidth(class.name[1])))
		return
	}
	for ; count > 0 && r.err == nil; count-- {
		r.value()
	}
}
