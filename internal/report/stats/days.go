package stats

import (
	"database/sql"
	"strings"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/models"
)

// Day is what happened on one day of a period, and what was open at its end.
type Day struct {
	// Date is held as midnight in UTC.
	Date                            time.Time
	Opened, Reopened, Closed        Count
	FirstTime, Recovered, Otherwise Count
	Backlog                         Count
}

func readDays(tx *gorm.DB, period Period) ([]Day, error) {
	bounds := period.bounds()
	type totals struct{ opened, reopened, firstTime, recovered, otherwise, growth int64 }
	// The first holds all that came before the period.
	sums := make([]totals, len(bounds))
	var starts []string
	for _, start := range bounds[:len(bounds)-1] {
		starts = append(starts, start.UTC().Format(time.RFC3339))
	}
	query := tx.Raw(`
		SELECT width_bucket(at, CAST(? AS timestamptz[])), sum(opened), sum(reopened), sum(first_time), sum(recovered), sum(otherwise), sum(growth)
		FROM quarter_hours WHERE at >= ? AND at < ? GROUP BY 1
		UNION ALL
		SELECT 0, 0, 0, 0, 0, 0, coalesce(sum(growth), 0) FROM quarter_hours WHERE at < ?`,
		"{"+strings.Join(starts, ",")+"}", bounds[0], bounds[len(bounds)-1], bounds[0])
	err := models.EachRow(query, func(rows *sql.Rows) error {
		var number int
		var t totals
		err := rows.Scan(&number, &t.opened, &t.reopened, &t.firstTime, &t.recovered, &t.otherwise, &t.growth)
		sums[number] = t
		return err
	})

	var days []Day
	backlog := sums[0].growth
	for i, t := range sums[1:] {
		of := func(kind Kind) Selection { return Selection{Kind: kind, From: bounds[i], Before: bounds[i+1]} }
		backlog += t.growth
		days = append(days, Day{
			Date:   period.First.AddDate(0, 0, i),
			Opened: Count{of(Opened), t.opened}, Reopened: Count{of(Reopened), t.reopened},
			Closed:    Count{of(Closed), t.firstTime + t.recovered + t.otherwise},
			FirstTime: Count{of(Closed).with(ByResult, FirstTime), t.firstTime},
			Recovered: Count{of(Closed).with(ByResult, Recovered), t.recovered},
			Otherwise: Count{of(Closed).with(ByResult, Otherwise), t.otherwise},
			Backlog:   Count{of(Backlog), backlog},
		})
	}
	days[len(days)-1].Backlog.Current = period.Running()
	return days, err
}
