package view

import (
	"context"
	"errors"
	"io"

	"tuskfs/decoders"
	"tuskfs/decoders/delimited"
	"tuskfs/decoders/format"
	"tuskfs/selection/shape"
	"tuskfs/vfs/inorder"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
)

// allParts is the view of a folder: a header, and then each part.
type allParts struct {
	*View
	// plan learns what the parts must agree on, and returns the header.
	plan func(context.Context) ([]byte, error)
	// before[i] counts the records of the parts before i, as far as @rows needs. It is nil without @rows.
	before []func(context.Context) (int64, error)

	// table tells what the first parts of delimited text show about all of them.
	table  func(context.Context) (*delimited.Table, error)
	naming naming

	// layout is set by plan. It is shared by the parts, or nil if each lays itself out.
	layout *layout
}

func newAllParts(v *View) *allParts {
	a := &allParts{View: v}
	a.plan, a.table = lazy.Once(a.makePlan), lazy.Once(a.sampleTable)
	a.countLazily()
	return a
}

// open returns the header for 0, and otherwise part i-1.
func (a *allParts) open(ctx context.Context, i int) (lazy.Content, error) {
	header, err := a.plan(ctx)
	if err != nil || i == 0 {
		return lazy.Bytes(header), err
	}
	p, err := a.selectPart(ctx, i-1)
	if err != nil {
		return nil, err
	}
	var content lazy.Content
	if p.showsRecords() {
		content = p.records().encode(a.placing(i - 1))
	} else {
		content = someLines(p.joinableText(i == 1), p.options.Rows)
	}
	return lazy.WithClose(content, func() {
		content.Close()
		p.Close()
	}), nil
}

func (a *allParts) placing(i int) placing {
	at := placing{layout: a.layout, dir: a.parts.dir}
	if !a.output.isText() {
		for _, key := range a.parts.Keys {
			var value *string
			for _, partition := range a.parts.Parts[i].Partitions {
				if partition.Key == key { // The snapshot has settled which spellings are one key.
					value = partition.Value
				}
			}
			at.keys, at.values = a.parts.Keys, append(at.values, value)
		}
	}
	return at
}

func (a *allParts) makePlan(ctx context.Context) (header []byte, err error) {
	if err := a.checkKeys(ctx); err != nil || !a.needsSurvey() {
		return nil, err
	}
	survey, err := a.survey(ctx)
	if a.layout, err = a.newLayout(survey, err, a.parts.Keys); err != nil {
		return nil, err
	}
	return a.layout.Header(), nil
}

// survey merges the parts' surveys. With damage it also returns what came before it.
func (a *allParts) survey(ctx context.Context) (*shape.Survey, error) {
	if t := a.parts.Table; t != nil && t.Schema != nil && (len(a.parts.Parts) == 0 || !a.selection().NeedsSurvey(t.Schema)) {
		return shape.NewSurvey(t.Schema), nil
	}
	kept := &shape.Survey{}
	if stored, ok := a.parts.recall("survey"); ok && kept.UnmarshalBinary(stored) == nil {
		return kept, nil
	}
	ctx, endPass := a.maker.Scheduler.StartPass(ctx)
	defer endPass()
	o, total := a.selection(), &shape.Survey{}
	settled := func(s *shape.Survey) bool { return o.Settled(s, a.parts.Keys) }
	if err := mergeSurveys(total, inorder.Files(ctx, len(a.parts.Parts), a.surveyPart), settled); err != nil {
		return total, err
	}
	stored, err := total.MarshalBinary()
	if err == nil {
		a.parts.keep("survey", stored)
	}
	return total, err
}

func (a *allParts) surveyPart(ctx context.Context, i int) (*shape.Survey, error) {
	p, err := a.selectPart(ctx, i)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if !p.showsRecords() {
		return nil, nil
	}
	r := p.records()
	defer r.close()
	survey, err := r.survey(ctx, a.parts.Keys)
	return survey, p.explain(err, false)
}

// selectPart opens part i, with the rows that are its share of the view. io.EOF means that @rows is done.
func (a *allParts) selectPart(ctx context.Context, i int) (*part, error) {
	rows := a.options.Rows
	if a.before != nil {
		before, err := a.before[i](ctx)
		if err != nil {
			return nil, err
		}
		if before >= rows.Last {
			return nil, io.EOF
		}
		if rows.Skip = max(rows.Skip-before, 0); rows.Last != name.NoLimit {
			rows.Last -= before
		}
	}
	return a.openPart(ctx, i, rows)
}

// openPart opens part i, with its columns named as in the other parts.
func (a *allParts) openPart(ctx context.Context, i int, rows name.Rows) (*part, error) {
	open := a.openAndName
	if a.output.isText() || a.parts.Parts[i].Adapter != nil { // A table names its own columns.
		open = a.admit
	}
	p, err := open(ctx, i)
	if err != nil {
		return nil, err
	}
	return p.withRows(rows), nil
}

// admit opens all rows of part i, and refuses a file that cannot be part of the view.
func (a *allParts) admit(ctx context.Context, i int) (*part, error) {
	s, err := a.parts.open(ctx, i)
	if err != nil {
		return nil, err
	}
	p := (&part{Source: s, recipe: a.recipe}).withRows(name.AllRows())
	p.options.Where, p.options.Grep = a.filtersLeft(i)
	if cause := p.checkAmong(); cause != nil {
		err = p.misfit(cause.Error())
	} else if p.showsRecords() {
		err = p.explain(a.findFormat(ctx, p), false)
	}
	if cause, ok := errors.AsType[noRecords](err); ok {
		err = p.misfit(cause.Error())
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return p, nil
}

// findFormat finds out how to read a text part. With @salvage it makes any part empty whose header or footer is
// damaged, so that the view reaches the later parts.
func (a *allParts) findFormat(ctx context.Context, p *part) (err error) {
	if p.showsTextRecords() {
		err = p.findText(ctx, a)
	}
	if err == nil && a.options.Salvage {
		r := p.records()
		defer r.close()
		_, err = r.open(ctx)
	}
	if !a.options.Salvage || !format.IsDamage(err) || errors.Is(err, format.ErrUnsupported) {
		return err
	}
	p.Kind, p.Size = decoders.Kind{Empty: true}, 0
	return p.explain(err, true)
}

// countLazily prepares the counts that @rows needs. None looks past the last wanted record.
func (a *allParts) countLazily() {
	rows := a.options.Rows
	if rows == name.AllRows() {
		return
	}
	needed := rows.Last
	if needed == name.NoLimit {
		needed = rows.Skip
	}
	a.before = append(a.before, func(context.Context) (int64, error) { return 0, nil })
	for i := range a.parts.Parts {
		a.before = append(a.before, lazy.Once(func(ctx context.Context) (int64, error) {
			before, err := a.before[i](ctx)
			if err != nil || before >= needed {
				return before, err
			}
			count, err := a.countPart(ctx, i, needed-before)
			return before + count, err
		}))
	}
}

func (a *allParts) countPart(ctx context.Context, i int, limit int64) (int64, error) {
	p, err := a.openPart(ctx, i, name.AllRows())
	if err != nil {
		return 0, err
	}
	defer p.Close()
	if !p.showsRecords() {
		body := p.joinableText(i == 0)
		defer body.Close()
		return lazy.CountLines(ctx, body, limit)
	}
	r := p.records()
	defer r.close()
	count, err := r.count(ctx, limit)
	return count, p.explain(err, false)
}
