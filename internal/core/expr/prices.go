package expr

import (
	"math/bits"
	"regexp/syntax"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// Operands are a call's, its target first. Those that it does not have are nil.
type Operands [4]ref.Val

// Price gives, before a function is called, the most work that it can take. What it builds is counted afterwards.
type Price func(Operands) int

// What a byte counts, by what is done with it.
const (
	copyWork = 4 // it is decoded or converted
	// ScanWork is that of a byte which is searched for many things at once, or parsed.
	ScanWork = 16

	compareWork  = 16 // of two items, beside their text
	timeZoneWork = 8192
)

// Reading is the price of a function that goes through all of each operand once.
func Reading(workPerByte int) Price {
	return func(args Operands) (work int) {
		for _, arg := range args {
			if arg != nil {
				work += workPerByte * wholeSize(arg, MaxClauseWork/workPerByte)
			}
		}
		return work
	}
}

// freeFunctions take the same short time whatever they are given, or cel-go plans them in ways of its own.
var freeFunctions = []string{
	operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.NotStrictlyFalse, "__not_strictly_false__",
	"or", "orValue", "optional.of", "optional.ofNonZeroValue", "optional.none", "value", "hasValue", "first", "last", "dyn", "type",
}

var pairwiseFunctions = []string{"distinct", "sets.contains", "sets.equivalent", "sets.intersects"}

// standardPrices are those of cel-go's functions. Any other is priced as Reading(copyWork).
func standardPrices() map[string]Price {
	prices := map[string]Price{
		operators.Add: func(Operands) int { return 0 }, // it only builds
		operators.In:  membershipPrice,
		"contains":    Reading(1),
		"matches":     computedRegexpPrice,
		"distinct":    func(args Operands) int { return pairsPrice(args[0], args[0]) },
		"slice":       func(args Operands) int { return ownSize(args[0]) },
		"sort":        func(args Operands) int { return sortPrice(args[0]) },
		"size": func(args Operands) int {
			text, _ := args[0].(types.String)
			return len(text)
		},
		"@sortByAssociatedKeys": func(args Operands) int { return sortPrice(args[1]) },
		"flatten": func(args Operands) int { // each level copies what lies below it
			depth, _ := args[1].(types.Int)
			return Reading(copyWork + int(min(max(depth, 0), maxNesting))/4)(args)
		},
	}
	for _, name := range []string{"sets.contains", "sets.equivalent", "sets.intersects"} {
		prices[name] = func(args Operands) int { return pairsPrice(args[0], args[1]) }
	}
	for _, name := range []string{
		operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals,
		"startsWith", "endsWith",
	} {
		prices[name] = comparisonPrice
	}
	for _, unit := range strings.Fields("FullYear Month DayOfYear DayOfMonth Date DayOfWeek Hours Minutes Seconds Milliseconds") {
		prices["get"+unit] = func(args Operands) int { return timeZoneWork + ownSize(args[1]) }
	}
	return prices
}

func comparisonPrice(args Operands) int {
	a, b := args[0], args[1]
	if _, isText := a.(types.String); isText {
		return min(ownSize(a), ownSize(b))
	} else if Items(a) != Items(b) {
		return 0
	}
	return copyWork * wholeSize(a, MaxClauseWork/copyWork)
}

func membershipPrice(args Operands) int {
	item, container := args[0], args[1]
	if _, isList := container.(traits.Lister); !isList {
		return 0 // a look-up, whose key has been charged for
	}
	each := measure(item, MaxClauseWork)
	each.items++
	return eachAgainst(each, 1, container)
}

// pairsPrice is that of comparing each item of one list with each of another.
func pairsPrice(a, b ref.Val) int { return eachAgainst(measure(a, MaxClauseWork), Items(a), b) }

// eachAgainst prices the comparison of count values, of that extent in all, with a list's items.
// Two values are compared in no more time than the smaller takes, so either side gives a bound.
func eachAgainst(values extent, count int, list ref.Val) int {
	const textPerWork, notWorthMeasuring = 16, 1 << 20
	bound := func(side extent, times int) int {
		return side.size() + times*(compareWork*side.items+side.bytes/textPerWork)
	}
	work := bound(values, Items(list))
	if work > notWorthMeasuring && values.size() <= MaxClauseWork {
		limit := min(work, MaxClauseWork)
		work = min(work, values.size()+bound(measure(list, limit), count))
	}
	return work
}

func sortPrice(keys ref.Val) int {
	all := measure(keys, MaxClauseWork)
	return all.size() + bits.Len(uint(all.items))*(compareWork*all.items+all.bytes/8)
}

// regexpPrice allows for an automaton that is in many of its states at each byte.
func regexpPrice(text ref.Val, instructions int) int {
	return (1 + ownSize(text)) * (ScanWork + instructions/2)
}

func computedRegexpPrice(args Operands) int {
	const parseWork, compileWork = 1024, 64
	source, _ := args[1].(types.String)
	work := parseWork * len(source)
	if work > MaxClauseWork {
		return work
	}
	instructions := regexpSize(string(source))
	return work + compileWork*instructions + regexpPrice(args[0], instructions)
}

// regexpSize returns about how many instructions a regular expression has, without making them; 0 if it is faulty.
func regexpSize(source string) int {
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return 0
	}
	return instructionsOf(parsed)
}

func instructionsOf(r *syntax.Regexp) int {
	if r.Op == syntax.OpLiteral {
		return len(r.Rune)
	}
	count := 1
	for _, part := range r.Sub {
		count += instructionsOf(part)
	}
	if r.Op == syntax.OpRepeat {
		return max(r.Min, 1)*(count-1) + max(r.Max-r.Min, 1)*count
	}
	return count
}

// resultSize says, for the functions that can make far more than they are given, about how large the result will be.
func resultSize(function string) func(Operands) int {
	switch function {
	case operators.Add:
		return func(args Operands) int { return ownSize(args[0]) + ownSize(args[1]) }
	case "replace":
		return func(args Operands) int {
			return ownSize(args[0]) + occurrences(args[0], args[1], args[3])*(ownSize(args[2])-ownSize(args[1]))
		}
	case "split":
		return func(args Operands) int { return itemBytes * occurrences(args[0], args[1], args[2]) }
	case "join":
		return func(args Operands) int { return wholeSize(args[0], maxBuiltBytes) + Items(args[0])*ownSize(args[1]) }
	case "format":
		return func(args Operands) int { return wholeSize(args[1], maxBuiltBytes) }
	case "flatten":
		return func(args Operands) int { return wholeSize(args[0], maxBuiltBytes) }
	}
	return nil
}

func occurrences(text, part, most ref.Val) int {
	whole, _ := text.(types.String)
	sought, _ := part.(types.String)
	count := strings.Count(string(whole), string(sought))
	if limit, limited := most.(types.Int); limited && limit >= 0 {
		return min(count, int(limit))
	}
	return count
}
