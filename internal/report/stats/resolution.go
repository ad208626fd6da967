package stats

import (
	"context"
	"database/sql"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/models"
)

// ResolutionReport says what arrived in a period, and how things ended.
// An operation counts as closed once: when it last closed, and not while it is open again.
type ResolutionReport struct {
	Period                                                         Period
	Days                                                           []Day
	Opened, Reopened, Closed, Approved, Failed, Spared, BesideTwin Tally
}

// Resolution reads the resolution report. Its cost grows with the period's days, and with one day's work.
func (s *Service) Resolution(ctx context.Context, period Period) (ResolutionReport, error) {
	report := ResolutionReport{Period: period}
	err := s.read(ctx, func(tx *gorm.DB) (err error) {
		if report.Days, err = readDays(tx, period); err != nil {
			return err
		}
		return readMilestones(tx, period, map[Kind]*Tally{
			Opened: &report.Opened, Reopened: &report.Reopened, Closed: &report.Closed, Approved: &report.Approved,
			Failed: &report.Failed, Spared: &report.Spared, BesideTwin: &report.BesideTwin,
		})
	})
	return report, err
}

// readMilestones fills in a tally for each kind, from the rollup.
func readMilestones(tx *gorm.DB, period Period, tallies map[Kind]*Tally) error {
	from, before := period.span()
	kinds := slices.Sorted(maps.Keys(tallies))
	for kind, tally := range tallies {
		tally.Selection = Selection{Kind: kind, From: from, Before: before}
	}
	// Each end is rounded to the nearest day of the rollup, and the milestones in between make up the difference.
	start, end := from.Round(day), before.Round(day)
	facets := "kind, " + expressions(milestoneColumns) + ", bin, decimals"
	parts := []string{"SELECT " + facets + ", count, seconds, amount FROM milestone_days AS facts WHERE kind IN ? AND at >= ? AND at < ?"}
	values := []any{kinds, start, end}
	for _, edge := range [][2]time.Time{{from, start}, {end, before}} {
		sign := ""
		if edge[0].After(edge[1]) {
			sign, edge = "-", [2]time.Time{edge[1], edge[0]}
		}
		parts = append(parts, "SELECT "+facets+", "+sign+"1, "+sign+"seconds, "+sign+"amount FROM milestones AS facts WHERE kind IN ? AND at >= ? AND at < ?")
		values = append(values, kinds, edge[0], edge[1])
	}
	query := tx.Raw("SELECT "+facets+", sum(count)::bigint, coalesce(sum(seconds::float8), 0), coalesce(sum(amount), 0)::text FROM ("+strings.Join(parts, " UNION ALL ")+
		") AS facts GROUP BY "+facets+" HAVING sum(count) > 0", values...)
	return models.EachRow(query, func(rows *sql.Rows) error {
		l, targets := newLine(milestoneColumns)
		var kind Kind
		var bin int
		var seconds float64
		if err := rows.Scan(append(append([]any{&kind}, targets...), &bin, &l.decimals, &l.count, &seconds, &l.minor)...); err != nil {
			return err
		}
		if bin >= 0 {
			l.samples = []sample{{lengthOf(seconds / float64(l.count)), l.count}}
		}
		tallies[kind].add(l)
		return nil
	})
}

// lengthOf stops at the longest time.Duration, which a mistyped year can pass.
func lengthOf(seconds float64) time.Duration {
	return time.Duration(min(seconds, float64(math.MaxInt64/time.Second))) * time.Second
}
