package inorder

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
)

// parallelFiles is how many files are looked at together, to hide round trips.
const parallelFiles = 8

// Values is a Pipeline for tasks that return one value each. It ends quietly at io.EOF. Any other error is yielded
// last, together with what its task had made before it failed.
func Values[T any](
	ctx context.Context, width int, next func(context.Context) (func() (T, error), error),
) iter.Seq2[T, error] {
	type outcome struct {
		value T
		err   error
	}
	return func(yield func(T, error) bool) {
		p := Start(ctx, Limits[outcome]{Width: width}, func(ctx context.Context) (Task[outcome], error) {
			work, err := next(ctx)
			return func(emit func(outcome) error) error {
				value, err := work()
				return emit(outcome{value, err})
			}, err
		})
		defer p.Stop()
		for {
			o, err := p.Next(ctx)
			if err = cmp.Or(err, o.err); errors.Is(err, io.EOF) || !yield(o.value, err) || err != nil {
				return
			}
		}
	}
}

// Files is Values for count tasks that each wait on the store.
func Files[T any](ctx context.Context, count int, work func(ctx context.Context, i int) (T, error)) iter.Seq2[T, error] {
	started := 0
	return Values(ctx, parallelFiles, func(ctx context.Context) (func() (T, error), error) {
		i := started
		if started++; i == count {
			return nil, io.EOF
		}
		return func() (T, error) { return work(ctx, i) }, nil
	})
}

// Collect returns all of the values, or the error.
func Collect[T any](values iter.Seq2[T, error]) (all []T, err error) {
	for value, err := range values {
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, nil
}
