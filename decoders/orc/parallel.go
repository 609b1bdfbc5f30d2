package orc

import (
	"errors"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
)

// each calls do with 0 to n-1, on all cores if parallel is set. Of the errors, it returns a failure of the Source
// if there is one, and otherwise the first.
func each(n int, parallel bool, do func(i int) error) error {
	if !parallel || n < 2 {
		for i := range n {
			if err := do(i); err != nil {
				return err
			}
		}
		return nil
	}
	errs := make([]error, n)
	if err := columnar.Each(n, true, func(i int) { errs[i] = do(i) }); err != nil {
		return err
	}
	return firstFault(errs)
}

func firstFault(errs []error) (first error) {
	for _, err := range errs {
		if err != nil && !isInData(err) {
			return err
		}
		if first == nil {
			first = err
		}
	}
	return first
}

// isInData tells whether err comes from what the rows hold, so that fewer rows might be read without it.
func isInData(err error) bool { return errors.Is(err, errOverBudget) || format.IsDamage(err) }
