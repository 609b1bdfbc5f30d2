package view

import (
	"context"
	"fmt"

	"tuskfs/decoders/format"
	"tuskfs/encoders/jsonl"
	"tuskfs/selection"
	"tuskfs/selection/shape"
	"tuskfs/vfs/inorder"
	"tuskfs/vfs/view/name"
)

// A keyCheck refuses a @where whose key is no column, which would select nothing in silence.
// It looks at all records, whatever the view selects, and only until it has seen each key.
type keyCheck struct {
	conditions    []name.Condition
	partitionKeys []string
}

func (c keyCheck) passes(survey *shape.Survey) bool {
	return !survey.IsBlank() && selection.CheckKeys(c.conditions, survey, c.partitionKeys) == nil
}

// verdict leaves damage, which may hide the column, for the reader to meet.
func (c keyCheck) verdict(survey *shape.Survey, surveyErr error) error {
	if format.IsDamage(surveyErr) {
		return nil
	} else if surveyErr != nil {
		return surveyErr
	}
	if err := selection.CheckKeys(c.conditions, survey, c.partitionKeys); err != nil {
		return optionError{err}
	}
	return nil
}

func (c keyCheck) survey(ctx context.Context, p *part) (*shape.Survey, error) {
	whole := p.withRows(name.AllRows())
	if p.showsUnionsAsStructs() { // Keys name the fields as they are stored.
		whole.output = &output{Output: p.output.Output, encoder: jsonl.Output}
	}
	o := &whole.options
	o.Where, o.Grep, o.Cols, o.Drop, o.Split = nil, nil, nil, nil, nil
	r := whole.records()
	defer r.close()
	f, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	if !selection.IsOpen(f.schema) {
		return shape.NewSurvey(f.schema), nil
	}
	return r.surveySplits(ctx, f, c.passes)
}

// checkKeys is for a view of one file.
func (p *part) checkKeys(ctx context.Context) error {
	c := keyCheck{conditions: p.options.Where}
	if len(c.conditions) == 0 || !p.showsRecords() {
		return nil
	}
	key := p.recordKey().With("keys", p.withRows(name.AllRows()).optionsKey(name.Filter))
	_, err := p.entry(key).Load(ctx, func() ([]byte, error) { return []byte("found"), c.verdict(c.survey(ctx, p)) })
	return err
}

func (a *allParts) checkKeys(ctx context.Context) error {
	c := keyCheck{a.columnConditions(), a.parts.Keys}
	if len(c.conditions) == 0 {
		return nil
	}
	if t := a.parts.Table; t != nil && t.Schema != nil && !selection.IsOpen(t.Schema) {
		return c.verdict(shape.NewSurvey(t.Schema), nil)
	}
	if _, found := a.parts.recall("keys"); found {
		return nil
	}
	surveyPart := func(ctx context.Context, i int) (*shape.Survey, error) {
		p, err := a.openPart(ctx, i, name.AllRows())
		if err != nil {
			return nil, err
		}
		defer p.Close()
		if !p.showsRecords() {
			return nil, nil
		}
		return c.survey(ctx, p)
	}
	total := &shape.Survey{}
	err := c.verdict(total, mergeSurveys(total, inorder.Files(ctx, len(a.parts.Parts), surveyPart), c.passes))
	if err == nil {
		a.parts.keep("keys", []byte("found"))
	}
	return err
}

// checkTextConditions refuses a @where that needs columns, for an output that has none.
func (r recipe) checkTextConditions(conditions []name.Condition) error {
	if len(conditions) == 0 || !r.output.isText() {
		return nil
	}
	return fmt.Errorf("there is no partition %q for @where, and a %s view has no columns; try %s, or @grep",
		conditions[0].Key, textExt, jsonlExt)
}
