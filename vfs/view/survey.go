package view

import (
	"context"
	"fmt"
	"iter"

	"tuskfs/internal/cores"
	"tuskfs/selection/shape"
	"tuskfs/vfs/inorder"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
)

// needsSurvey tells whether a view must learn its records' fields before its first byte.
func (r recipe) needsSurvey() bool {
	return r.selection().Shaped() || len(r.options.Cols)+len(r.options.Drop) > 0
}

// survey learns the fields of the records. With damage it also returns what came before it.
func (r *records) survey(ctx context.Context, partitionKeys []string) (*shape.Survey, error) {
	f, err := r.open(ctx)
	if err != nil {
		return &shape.Survey{}, err
	}
	switch o := r.selection(); {
	case !o.NeedsSurvey(f.schema):
		return shape.NewSurvey(f.schema), nil
	case o.Shaped():
		return r.keptSurvey(ctx, f)
	default:
		return r.surveySplits(ctx, f, func(s *shape.Survey) bool { return o.Settled(s, partitionKeys) })
	}
}

// keptSurvey returns the survey of all the records from the index, or else makes it. Only a complete one is kept.
func (r *records) keptSurvey(ctx context.Context, f *recordFile) (*shape.Survey, error) {
	survey := func() (*shape.Survey, error) {
		return r.surveySplits(ctx, f, func(*shape.Survey) bool { return false })
	}
	key := r.recordKey().With("survey", r.optionsKey(name.Filter),
		f.request.Columns == nil, fmt.Sprintf("%q", f.request.Columns))
	var made *shape.Survey
	stored, err := r.sharedEntry(key).Load(ctx, func() (_ []byte, err error) {
		if made, err = survey(); err != nil {
			return nil, err
		}
		return made.MarshalBinary()
	})
	if made != nil || err != nil {
		return made, err
	}
	made = &shape.Survey{}
	if made.UnmarshalBinary(stored) != nil {
		return survey()
	}
	return made, nil
}

func (r *records) surveySplits(
	ctx context.Context, f *recordFile, settled func(*shape.Survey) bool,
) (*shape.Survey, error) {
	total := shape.NewSurvey(f.schema)
	if settled(total) {
		return total, nil
	}
	scan := func(ctx context.Context) (func() (recordSplit, error), error) { return r.scan(ctx, f, nil) }
	surveySplit := func(split recordSplit) (*shape.Survey, error) {
		survey := shape.NewSurvey(f.schema)
		return survey, asDamage(split.Decode(survey))
	}
	return total, mergeSurveys(total, eachSplit(ctx, r.maker.Scheduler, scan, surveySplit), settled)
}

// eachSplit makes a pass that has work done on the splits of a scan, on all cores, and yields the results in order.
func eachSplit[T any](
	ctx context.Context, scheduler *lazy.Scheduler,
	scan func(context.Context) (func() (recordSplit, error), error), work func(recordSplit) (T, error),
) iter.Seq2[T, error] {
	var next func() (recordSplit, error)
	nextWork := func(ctx context.Context) (_ func() (T, error), err error) {
		if err = lazy.Pace(ctx); err == nil && next == nil {
			next, err = scan(ctx)
		}
		if err != nil {
			return nil, err
		}
		split, err := next()
		return func() (T, error) { return work(split) }, err
	}
	return func(yield func(T, error) bool) {
		ctx, endPass := scheduler.StartPass(ctx)
		defer endPass()
		inorder.Values(ctx, cores.Count()+1, nextWork)(yield)
	}
}

// mergeSurveys adds more surveys to total until it is settled.
func mergeSurveys(total *shape.Survey, more iter.Seq2[*shape.Survey, error], settled func(*shape.Survey) bool) error {
	for survey, err := range more {
		if survey != nil {
			total.Merge(survey)
		}
		if settled(total) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}
