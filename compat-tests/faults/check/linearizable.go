package check

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/gozk/gozk/compat-tests/faults/history"
)

const (
	// Accounts is the number of cells in a group of the transfer workload.
	Accounts = 3
	// InitialValue is what every cell is created with.
	InitialValue = 100

	searchLimit = time.Minute
)

// ErrUndecided is a failure of the harness: it made a history too hard to check.
var ErrUndecided = errors.New("the linearizability checker ran out of time")

// CellPath returns the znode of one cell of a group.
func CellPath(group string, index int) string { return fmt.Sprint(group, "-", index) }

// Linearizable checks each group of cells by itself; Path names the group. A
// Read has the cell that it saw. A Write has the cells that it sets at once, and
// in Version the new version of the first.
func Linearizable(ops []history.Op, final history.Tree) error {
	groups := map[string][]porcupine.Operation{}
	for _, op := range ops {
		if op.Kind == history.Read && (op.MaybeStale || op.Outcome == history.Unknown) {
			continue
		}
		end := int64(op.End)
		if op.Outcome == history.Unknown {
			end = math.MaxInt64 // so it may also come after the final read, which is never
		}
		groups[op.Path] = append(groups[op.Path], porcupine.Operation{Input: op, Call: int64(op.Start), Return: end})
	}
	model := porcupine.Model{Init: initialCells, Step: stepCells}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		last := history.Op{Kind: history.Read, Outcome: history.OK, Cells: finalCells(final, group)}
		if len(last.Cells) == 0 {
			return fmt.Errorf("the znodes of %s are gone", group)
		}
		groups[group] = append(groups[group], porcupine.Operation{Input: last, Call: math.MaxInt64 - 2, Return: math.MaxInt64 - 1})
		switch porcupine.CheckOperationsTimeout(model, groups[group], searchLimit) {
		case porcupine.Illegal:
			return fmt.Errorf("the history of %s, which ends as %+v, is not linearizable", group, last.Cells)
		case porcupine.Unknown:
			return fmt.Errorf("%s: %w", group, ErrUndecided)
		}
	}
	return nil
}

// Transfers is Linearizable, and also checks that each group keeps its total.
func Transfers(ops []history.Op, final history.Tree) error {
	for _, op := range only(ops, history.Write, history.OK, history.Unknown) {
		total := 0
		for _, cell := range finalCells(final, op.Path) {
			total += cell.Value
		}
		if total != Accounts*InitialValue {
			return fmt.Errorf("the accounts of %s add up to %d, not %d", op.Path, total, Accounts*InitialValue)
		}
	}
	return Linearizable(ops, final)
}

func finalCells(final history.Tree, group string) (cells []history.Cell) {
	for i := range Accounts {
		znode := final[CellPath(group, i)]
		if value, err := strconv.Atoi(znode.Data); err == nil {
			cells = append(cells, history.Cell{Index: i, Value: value, Version: znode.Stat.Version})
		}
	}
	return cells
}

type cells [Accounts]history.Cell

func initialCells() any {
	var state cells
	for i := range state {
		state[i] = history.Cell{Index: i, Value: InitialValue}
	}
	return state
}

func stepCells(before, input, _ any) (legal bool, after any) {
	state, op := before.(cells), input.(history.Op)
	if op.Kind == history.Read {
		differs := slices.ContainsFunc(op.Cells, func(c history.Cell) bool { return c != state[c.Index] })
		return op.Outcome == history.OK && !differs, before
	}
	for _, c := range op.Cells {
		if c.Version != -1 && c.Version != state[c.Index].Version {
			return op.Outcome != history.OK, before
		}
		state[c.Index].Value = c.Value
		state[c.Index].Version++
	}
	return op.Outcome == history.Unknown || op.Outcome == history.OK && op.Version == state[op.Cells[0].Index].Version, state
}
