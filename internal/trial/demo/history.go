package demo

import (
	"math/rand/v2"
	"slices"
	"time"

	"recovery-inbox/internal/trial/sandbox"
)

const (
	historyDays = 60
	// historyEnds is before the stories' outages, which would spoil its calls.
	historyEnds = 6*day + time.Hour
	// firstPastRequest is above the numbers that stories and outages use.
	firstPastRequest = 7001
	// badDayExtra is how many more calls are lost on a bad day.
	badDayExtra = 13
)

// perWeekday is the least number of operations, from Sunday on. Half of the days have one more.
var perWeekday = [7]int{0, 4, 3, 3, 3, 3, 0}

// badDays are counted back from today.
var badDays = []int{38, 16}

// past is one operation of the history, while its scenes are being written.
type past struct {
	*stage
	dice    *rand.Rand
	request int
	owner   person
	at      time.Duration
	steps   []scene
}

// history fills the weeks before the stories with closed work, for the reports. The seed is fixed.
func history(s *stage) {
	dice := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // Sample data, which should repeat.
	request, today := firstPastRequest, s.present.UTC().Truncate(day)
	var deck []plot
	for daysAgo := historyDays; daysAgo > int(historyEnds/day); daysAgo-- {
		date := today.AddDate(0, 0, -daysAgo)
		var plots []plot
		for range perWeekday[date.Weekday()] + dice.IntN(2) {
			if len(deck) == 0 {
				deck = shuffledPlots(dice)
			}
			plots, deck = append(plots, deck[0]), deck[1:]
		}
		if slices.Contains(badDays, daysAgo) {
			for i := range badDayExtra {
				plots = append(plots, []plot{pastFoundByACheck, pastRetried, pastLeftForDays}[i%3])
			}
		}
		for i, tell := range plots {
			// The calls are spread over the day, too far apart to be grouped as an outage.
			at := date.Add(7*time.Hour + time.Duration(i)*13*time.Hour/time.Duration(len(plots)) + time.Duration(dice.IntN(10))*time.Minute)
			p := &past{stage: s, dice: dice, request: request, at: s.present.Sub(at)}
			p.owner = []person{support, support, colleague, colleague, secondApprover}[dice.IntN(5)]
			if tell(p); p.at > historyEnds {
				s.scenes = append(s.scenes, p.steps...)
			}
			request++
		}
	}
}

// sends adds the operation's arrival, whose call meets the fault if one is given.
func (p *past) sends(o *operation, fault ...sandbox.Fault) *operation {
	p.steps = append(p.steps, scene{ago: p.at, play: func() { o.send(fault...) }, brief: true})
	return o
}

// within adds a scene some time after the one before. Short delays are the likelier.
func (p *past) within(longest time.Duration, play func()) {
	share := p.dice.Float64()
	p.at -= 5*time.Minute + time.Duration(share*share*float64(longest)).Truncate(time.Second)
	p.steps = append(p.steps, scene{ago: p.at, play: play, brief: true})
}

func (p *past) customer() string { return sampleCustomer(p.dice.IntN(len(sampleCustomers))) }

func (p *past) owned(o *operation) *operation {
	o.Owner = p.owner.email()
	return o
}

// anyRefund stays under the limits for approval.
func (p *past) anyRefund() *operation {
	titles := []string{"Refund of a cancelled order", "Refund of a returned item", "Refund of an overcharge"}
	currency := sampleCurrencies[p.dice.IntN(len(sampleCurrencies))]
	return p.owned(p.refund(p.request, titles[p.request%len(titles)], p.customer(), int64(900+50*p.dice.IntN(400)), currency))
}

func (p *past) anyJob(site string) *operation {
	return p.owned(p.job(p.request, "Yearly service", p.customer(), site))
}
