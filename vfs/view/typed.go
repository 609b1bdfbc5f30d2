package view

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"tuskfs/selection"
	"tuskfs/selection/shape"
	"tuskfs/vfs/inorder"
	"tuskfs/vfs/view/lazy"
)

// sampleRecords is the fewest records from which the layout is guessed where no schema gives it.
const sampleRecords = 32

// A typedView is a view of a file or folder whose columns have one type each, and which ends with a trailer.
//
// Those types depend on every record, and readers start at the trailer. So that the records are decoded only once, the
// layout is guessed from the schemas and the first records, and stands if every record fits it. Only otherwise is
// there a survey. No byte is given before that is settled.
type typedView struct {
	*View
	folder *allParts // nil for one file
}

func (v *View) typedContent() lazy.Content {
	t := &typedView{View: v}
	if v.parts.only == nil {
		t.folder = newAllParts(v)
	}
	return lazy.Defer(t.settle)
}

func (t *typedView) settle(ctx context.Context) (lazy.Content, error) {
	ctx, endPass := t.maker.Scheduler.StartPass(ctx)
	defer endPass()
	kept := &shape.Survey{}
	if stored, ok := t.parts.recall("layout"); ok && kept.UnmarshalBinary(stored) == nil {
		l, err := t.newLayout(kept, nil, t.parts.Keys)
		if err != nil {
			return nil, err
		}
		var ends []int64
		if known := t.ends.Load(); known != nil {
			ends = *known
		}
		return t.assemble(ctx, l, ends)
	}
	if err := t.checkKeys(ctx); err != nil {
		return nil, err
	}
	if t.canGuess() {
		content, err := t.layOut(ctx, t.guess)
		// The first records may also lack a column that the options name.
		if _, lacking := errors.AsType[optionError](err); !lacking && !errors.Is(err, selection.ErrUnsurveyed) {
			return content, err
		}
	}
	return t.layOut(ctx, t.survey)
}

func (t *typedView) checkKeys(ctx context.Context) error {
	if t.folder != nil {
		return t.folder.checkKeys(ctx)
	}
	p, _, err := t.selectPart(ctx, 0)
	if err != nil {
		return err
	}
	return p.checkKeys(ctx)
}

// canGuess tells whether each record that would change the layout is sure not to fit it. That is not so for a list of
// another length under @flat, or for a field named a.b when the options have been taken to mean b inside a.
func (t *typedView) canGuess() bool {
	return !t.options.Flat && !strings.Contains(strings.Join(slices.Concat(t.options.Cols, t.options.Drop), ""), ".")
}

// layOut returns the view in the layout that a survey gives, and keeps the survey if the view has a clean end.
func (t *typedView) layOut(ctx context.Context, find func(context.Context) (*shape.Survey, error)) (lazy.Content, error) {
	survey, err := find(ctx)
	l, err := t.newLayout(survey, err, t.parts.Keys)
	if err != nil {
		return nil, err
	}
	content, err := t.assemble(ctx, l, nil)
	if err == nil && t.KnownSize() != Unsized {
		if stored, err := survey.MarshalBinary(); err == nil {
			t.parts.keep("layout", stored)
		}
	}
	return content, err
}

// selectPart opens part i, and returns the function that closes it. io.EOF means that @rows is done.
func (t *typedView) selectPart(ctx context.Context, i int) (*part, func(), error) {
	if t.folder != nil {
		p, err := t.folder.selectPart(ctx, i)
		return p, func() { p.Close() }, err
	}
	p := &part{Source: t.parts.only, recipe: t.recipe}
	var err error
	if p.showsTextRecords() {
		err = p.explain(p.findText(ctx, nil), false)
	}
	return p, func() {}, err
}

func (t *typedView) placing(i int) placing {
	if t.folder == nil {
		return placing{}
	}
	return t.folder.placing(i)
}

func (t *typedView) survey(ctx context.Context) (*shape.Survey, error) {
	if t.folder != nil {
		return t.folder.survey(ctx)
	}
	return t.learn(ctx, 0, func(r *records) (*shape.Survey, error) { return r.survey(ctx, nil) })
}

// guess merges the schemas of all parts, and the first records if some schema is not enough.
func (t *typedView) guess(ctx context.Context) (*shape.Survey, error) {
	total := &shape.Survey{}
	if table := t.parts.Table; table != nil && table.Schema != nil {
		if total = shape.NewSurvey(table.Schema); !total.Root().NeedsValues() {
			return total, nil
		}
	}
	enough := func(s *shape.Survey) bool { return !s.Root().NeedsValues() || s.Root().Values >= sampleRecords }
	sampled := 0
	for ; sampled < len(t.parts.Parts) && (total.Root().Kinds() == 0 || !enough(total)); sampled++ {
		survey, err := t.sample(ctx, sampled, enough)
		if survey != nil {
			total.Merge(survey)
		}
		if errors.Is(err, io.EOF) {
			return total, nil
		} else if err != nil {
			return total, err
		}
	}
	schemas := inorder.Files(ctx, len(t.parts.Parts)-sampled, func(ctx context.Context, i int) (*shape.Survey, error) {
		return t.sample(ctx, sampled+i, func(*shape.Survey) bool { return true })
	})
	return total, mergeSurveys(total, schemas, func(*shape.Survey) bool { return false })
}

// sample surveys part i until that is enough.
func (t *typedView) sample(ctx context.Context, i int, enough func(*shape.Survey) bool) (*shape.Survey, error) {
	return t.learn(ctx, i, func(r *records) (*shape.Survey, error) {
		f, err := r.open(ctx)
		if err != nil {
			return nil, err
		}
		return r.surveySplits(ctx, f, enough)
	})
}

// learn returns what survey finds in the records of part i, or nil if it has none.
func (t *typedView) learn(ctx context.Context, i int, survey func(*records) (*shape.Survey, error)) (*shape.Survey, error) {
	p, closePart, err := t.selectPart(ctx, i)
	if err != nil {
		return nil, err
	}
	defer closePart()
	if !p.showsRecords() {
		return nil, nil
	}
	r := p.records()
	defer r.close()
	found, err := survey(r)
	return found, p.explain(err, false)
}
