package stats

import (
	"context"
	"database/sql"
	"math"
	"strings"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/models"
)

// ResolutionReport says what arrived in a period, and how things ended.
// An operation that closes twice in it is counted, and listed, twice.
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
		return report.readMilestones(tx, report.Days[0].Closed.From, report.Days[len(report.Days)-1].Closed.Before)
	})
	return report, err
}

func (r *ResolutionReport) readMilestones(tx *gorm.DB, from, before time.Time) error {
	tallies := map[Kind]*Tally{
		Opened: &r.Opened, Reopened: &r.Reopened, Closed: &r.Closed, Approved: &r.Approved,
		Failed: &r.Failed, Spared: &r.Spared, BesideTwin: &r.BesideTwin,
	}
	for kind, tally := range tallies {
		tally.Selection = Selection{Kind: kind, From: from, Before: before}
	}
	// Each end is rounded to the nearest day of the rollup, and the milestones in between make up the difference.
	start, end := from.Round(day), before.Round(day)
	facets := "kind, " + expressions(milestoneColumns) + ", bin"
	parts := []string{"SELECT " + facets + ", count, seconds FROM milestone_days AS facts WHERE at >= ? AND at < ?"}
	values := []any{start, end}
	for _, edge := range [][2]time.Time{{from, start}, {end, before}} {
		sign := ""
		if edge[0].After(edge[1]) {
			sign, edge = "-", [2]time.Time{edge[1], edge[0]}
		}
		parts = append(parts, "SELECT "+facets+", "+sign+"1, "+sign+"seconds FROM milestones AS facts WHERE kind IN ? AND at >= ? AND at < ?")
		values = append(values, milestoneKinds, edge[0], edge[1])
	}
	query := tx.Raw("SELECT "+facets+", sum(count)::bigint, coalesce(sum(seconds::float8), 0) FROM ("+strings.Join(parts, " UNION ALL ")+
		") AS facts GROUP BY "+facets+" HAVING sum(count) > 0", values...)
	return models.EachRow(query, func(rows *sql.Rows) error {
		l, targets := newLine(milestoneColumns)
		var kind Kind
		var bin int
		var seconds float64
		if err := rows.Scan(append(append([]any{&kind}, targets...), &bin, &l.count, &seconds)...); err != nil {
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
