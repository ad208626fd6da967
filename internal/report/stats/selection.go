package stats

import (
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gorm.io/gorm"

	"recovery-inbox/internal/platform/input"
)

// longestValue is more than any name of a workflow or a destination.
const longestValue = 1024

// Selection says exactly what a count counts. It holds instants, so its list takes in nothing that comes later.
type Selection struct {
	Kind Kind
	// Milestones are those from From on and before Before. The backlog is as it stood just before Before.
	From, Before time.Time
	// Current is set for the backlog of the present. As in the queue, an absent owner's work then counts as unowned.
	// Who was absent at an earlier time is not kept.
	Current    bool
	Conditions []Condition
}

// Condition narrows a selection to one value of a facet, which can be the empty one.
type Condition struct {
	Facet Facet
	Value string
}

func (s Selection) with(facet Facet, value string) Selection {
	s.Conditions = append(slices.Clip(s.Conditions), Condition{facet, value})
	return s
}

// Query is the selection as ParseSelection reads it.
func (s Selection) Query() url.Values {
	query := url.Values{"of": {string(s.Kind)}, "before": {s.Before.UTC().Format(time.RFC3339Nano)}}
	if !s.Kind.AtAMoment() {
		query.Set("from", s.From.UTC().Format(time.RFC3339Nano))
	} else if s.Current {
		query.Set("current", "yes")
	}
	for _, condition := range s.Conditions {
		query.Set(string(condition.Facet), condition.Value)
	}
	return query
}

// ParseSelection reads the query of a list's address. A facet that the kind lacks is refused, not ignored.
func ParseSelection(query url.Values) (Selection, error) {
	s := Selection{Kind: Kind(query.Get("of")), Current: query.Has("current")}
	if !s.Kind.AtAMoment() && !slices.Contains(milestoneKinds, s.Kind) {
		return s, &input.FieldError{Field: "of", Problem: "is not something that the reports count"}
	}
	const notATime = "must be a time such as 2026-12-01T10:00:00Z"
	if s.Before.UnmarshalText([]byte(query.Get("before"))) != nil {
		return s, &input.FieldError{Field: "before", Problem: notATime}
	}
	if !s.Kind.AtAMoment() && s.From.UnmarshalText([]byte(query.Get("from"))) != nil {
		return s, &input.FieldError{Field: "from", Problem: notATime}
	}
	if s.From.After(s.Before) {
		return s, &input.FieldError{Field: "from", Problem: "is later than its “before”"}
	}
	for _, column := range slices.Concat(s.Kind.columns(), spellColumns, milestoneColumns) {
		name := string(column.facet)
		switch value := query.Get(name); {
		case !query.Has(name) || slices.Contains(s.Conditions, Condition{column.facet, value}):
		case s.Kind.position(column.facet) < 0:
			return s, &input.FieldError{Field: name, Problem: "does not apply to this list"}
		case !utf8.ValidString(value) || strings.ContainsRune(value, 0) || len(value) > longestValue:
			return s, &input.FieldError{Field: name, Problem: "must be text of at most 1024 bytes"}
		default:
			s = s.with(column.facet, value)
		}
	}
	return s, nil
}

func (k Kind) position(facet Facet) int {
	return slices.IndexFunc(k.columns(), func(c column) bool { return c.facet == facet })
}

const (
	// isStuck leaves out what was paid, what the provider is working on, and a send that has met no trouble and is under five minutes old.
	// A compensation other than a replacement is not money that the customer waits for.
	isStuck = `facts.outcome NOT IN ('applied', 'mismatch') AND NOT (facts.outcome = 'pending' AND facts.state = 'checking')
		AND NOT (facts.state IN ('queued', 'in_flight', 'checking') AND facts.cause = '' AND moment <= lower(facts.during) + interval '5 minutes')
		AND NOT EXISTS (SELECT FROM operations WHERE id = facts.operation_id AND parent_id IS NOT NULL AND NOT key_improvised)`
	// isPaidOnce holds a duplicate to its original, whose changes are not its own.
	isPaidOnce = `facts.state = 'resolved' OR 'resolved' = (
		SELECT original.state FROM operations JOIN operations AS original ON original.id = operations.duplicate_of WHERE operations.id = facts.operation_id)`
)

// facts selects the spells or the milestones.
func (s Selection) facts(tx *gorm.DB) *gorm.DB {
	var query *gorm.DB
	if s.Kind.AtAMoment() {
		query = tx.Table("spells AS facts").Where("facts.during @> moment").Joins(`CROSS JOIN (
			SELECT CAST(? AS timestamptz) AS moment, ARRAY(SELECT id FROM users WHERE absence <> '' AND ?) AS absent) AS asked`, s.Before, s.Current)
	} else {
		query = tx.Table("milestones AS facts").Where("facts.kind = ? AND facts.at >= ? AND facts.at < ?", s.Kind, s.From, s.Before)
	}
	if narrower, has := map[Kind]string{Stuck: isStuck, Prevented: isPaidOnce}[s.Kind]; has {
		query = query.Where("(" + narrower + ")")
	}
	for _, condition := range s.Conditions {
		query = query.Where("("+s.Kind.columns()[s.Kind.position(condition.Facet)].sql+")::text = ?", condition.Value)
	}
	return query
}
