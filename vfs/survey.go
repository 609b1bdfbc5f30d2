package vfs

import (
	"context"
	"runtime"

	"tuskfs/selection/shape"
	"tuskfs/vfs/viewname"
)

// needsSurvey tells whether a view must learn its records' fields before its first byte.
func needsSurvey(o viewname.Options) bool {
	return renderOptions(o).Shaped() || len(o.Cols)+len(o.Drop) > 0
}

// survey learns the fields of the records. With damage it also returns what came before it.
func (r *records) survey(ctx context.Context, partitionKeys []string) (*shape.Survey, error) {
	f, err := r.open(ctx)
	if err != nil {
		return &shape.Survey{}, err
	}
	switch o := renderOptions(r.options); {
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
	key := r.key().With("survey", f.request.Columns)
	var made *shape.Survey
	stored, err := r.source.loadShared(ctx, key, func() (_ []byte, err error) {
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
	next, err := r.scan(ctx, f, nil)
	if err != nil {
		return total, err
	}
	return total, inOrder(runtime.GOMAXPROCS(0)+1, func() (task[*shape.Survey], error) {
		split, err := next()
		return func() (*shape.Survey, error) {
			survey := shape.NewSurvey(f.schema)
			return survey, asDamage(split.Decode(survey))
		}, err
	}, mergeInto(total, settled))
}

// mergeInto returns a use function for inOrder that gathers surveys until the total is settled.
func mergeInto(total *shape.Survey, settled func(*shape.Survey) bool) func(*shape.Survey) error {
	return func(survey *shape.Survey) error {
		if survey != nil {
			total.Merge(survey)
		}
		if settled(total) {
			return errSettled
		}
		return nil
	}
}
