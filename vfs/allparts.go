package vfs

import (
	"context"
	"errors"
	"fmt"
	"io"

	"tuskfs/decoders"
	"tuskfs/decoders/format"
	"tuskfs/selection/shape"
	"tuskfs/vfs/lazy"
	"tuskfs/vfs/viewname"
)

// allParts is a dataset's parts as one file.
type allParts struct {
	*dataset
	options viewname.Options
	// before[i] counts the records of the parts before i, as far as @rows needs. It is nil without @rows.
	before []func(context.Context) (int64, error)

	// Set by plan.
	textTable bool           // a .csv or .tsv view of text parts
	hasHeader bool           // each of those starts with the same header
	layout    *encodedLayout // shared by the parts, or nil if each lays itself out
}

func (d *dataset) content() lazy.Content {
	return lazy.Defer(func(ctx context.Context) (lazy.Content, error) {
		a := &allParts{dataset: d, options: d.view.options}
		a.countLazily()
		header, err := a.plan(ctx)
		if err != nil {
			return nil, err
		}
		return lazy.Concat(lazy.Bytes(header), d.join(a.openPart)), nil
	})
}

// plan learns what the parts must agree on, and returns the view's header.
func (a *allParts) plan(ctx context.Context) ([]byte, error) {
	if a.options.Ext.Tabular() {
		var err error
		if a.textTable, err = a.startsWithText(ctx); err != nil {
			return nil, err
		}
	}
	if a.textTable {
		header, err := a.textHeader(ctx)
		a.hasHeader = len(header) > 0
		return header, err
	}
	if !needsSurvey(a.options) {
		return nil, nil
	}
	survey, err := a.survey(ctx)
	if a.layout, err = newLayout(a.options, survey, err, a.keys); err != nil {
		return nil, err
	}
	return a.layout.Header(), nil
}

// startsWithText tells whether the first part that is not empty is text.
func (a *allParts) startsWithText(ctx context.Context) (bool, error) {
	for i := range a.parts {
		s, err := a.open(ctx, i)
		if err != nil {
			return false, err
		}
		s.close()
		if !s.kind.Empty {
			return s.kind.Format() == nil, nil
		}
	}
	return false, nil
}

// survey merges the parts' surveys. With damage it also returns what came before it.
func (a *allParts) survey(ctx context.Context) (*shape.Survey, error) {
	key, kept := a.view.key.With("survey"), &shape.Survey{}
	if stored, ok := a.recall(key); ok && kept.UnmarshalBinary(stored) == nil {
		return kept, nil
	}
	o, total := renderOptions(a.options), &shape.Survey{}
	work := func(i int) (*shape.Survey, error) { return a.surveyPart(ctx, i) }
	settled := func(s *shape.Survey) bool { return o.Settled(s, a.keys) }
	if err := forEach(len(a.parts), work, mergeInto(total, settled)); err != nil {
		return total, err
	}
	stored, err := total.MarshalBinary()
	if err == nil {
		a.keep(key, stored)
	}
	return total, err
}

func (a *allParts) surveyPart(ctx context.Context, i int) (*shape.Survey, error) {
	s, o, err := a.selectPart(ctx, i)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if !s.showsRecords(o) {
		return nil, nil
	}
	r := s.records(o)
	defer r.close()
	survey, err := r.survey(ctx, a.keys)
	return survey, s.explain(err, false)
}

// selectPart opens part i, and returns the options that select its share of the view. io.EOF means that @rows is done.
func (a *allParts) selectPart(ctx context.Context, i int) (*source, viewname.Options, error) {
	o := a.options
	if a.before != nil {
		before, err := a.before[i](ctx)
		if err != nil {
			return nil, o, err
		}
		if before >= o.Rows.Last {
			return nil, o, io.EOF
		}
		if o.Rows.Skip = max(o.Rows.Skip-before, 0); o.Rows.Last != viewname.NoLimit {
			o.Rows.Last -= before
		}
	}
	s, err := a.openFit(ctx, i)
	return s, o, err
}

// openFit opens part i, and refuses one that cannot be part of the view.
func (a *allParts) openFit(ctx context.Context, i int) (*source, error) {
	s, err := a.open(ctx, i)
	if err != nil {
		return nil, err
	}
	if cause := a.misfit(s); cause != "" {
		s.close()
		return nil, misfitError(s, cause)
	}
	if a.options.Salvage && s.showsRecords(a.options) {
		if err := a.skipIfBroken(ctx, s); err != nil {
			s.close()
			return nil, err
		}
	}
	return s, nil
}

// skipIfBroken makes s an empty part if its header or footer is damaged, so that @salvage reaches the later parts.
func (a *allParts) skipIfBroken(ctx context.Context, s *source) error {
	r := s.records(a.options)
	defer r.close()
	_, err := r.open(ctx)
	if !format.IsDamage(err) || errors.Is(err, format.ErrUnsupported) {
		return s.explain(err, false)
	}
	s.kind, s.info.Size = decoders.Kind{Empty: true}, 0
	return s.explain(err, true)
}

func (a *allParts) misfit(s *source) string {
	o, f := a.options, s.kind.Format()
	option := o.FirstOf("cols", "drop", "typed", "flat", "excel", "message")
	switch {
	case s.kind.Empty:
	case f == nil && option != "":
		return fmt.Sprintf("it is text, which is never converted, so @%s does not apply", option)
	case f == nil && o.Ext.Tabular() && !a.textTable:
		return "it is text, and earlier parts hold records"
	case f != nil && a.textTable:
		return fmt.Sprintf("it is a %s file, and earlier parts are text", f.Name)
	case f != nil && !s.showsRecords(o):
		return fmt.Sprintf("a %s file has no text; try %s.jsonl", f.Name, viewname.AllParts)
	case f != nil && o.Message != "" && !f.HasPayload:
		return fmt.Sprintf("a %s file holds no serialized messages for @message", f.Name)
	}
	return ""
}

// misfitError is damage, so that a reader gets the parts before s and then an error.
func misfitError(s *source, cause string) error {
	return fmt.Errorf("%s: %w", s.path, format.Errorf(format.ErrUnsupported, 0,
		"it cannot be part of this view: %s (@match can leave it out)", cause))
}

func (a *allParts) openPart(ctx context.Context, i int) (lazy.Content, error) {
	s, o, err := a.selectPart(ctx, i)
	if err != nil {
		return nil, err
	}
	var content lazy.Content
	if s.showsRecords(o) {
		t := table{layout: a.layout}
		if o.Ext != viewname.Text {
			for _, key := range a.keys {
				value, _ := a.parts[i].value(key)
				t.keys, t.values = a.keys, append(t.values, value)
			}
		}
		content = s.records(o).view(t)
	} else {
		content = someLines(a.textBody(s, i), o.Rows)
	}
	return lazy.WithClose(content, func() {
		content.Close()
		s.close()
	}), nil
}

// countLazily prepares the counts that @rows needs. None looks past the last wanted record.
func (a *allParts) countLazily() {
	rows := a.options.Rows
	if rows == viewname.AllRows() {
		return
	}
	needed := rows.Last
	if needed == viewname.NoLimit {
		needed = rows.Skip
	}
	a.before = append(a.before, func(context.Context) (int64, error) { return 0, nil })
	for i := range a.parts {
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
	s, err := a.openFit(ctx, i)
	if err != nil {
		return 0, err
	}
	defer s.close()
	if !s.showsRecords(a.options) {
		body := a.textBody(s, i)
		defer body.Close()
		return lazy.CountLines(ctx, body, limit)
	}
	o := a.options
	o.Rows = viewname.AllRows()
	r := s.records(o)
	defer r.close()
	count, err := r.count(ctx, limit)
	return count, s.explain(err, false)
}
