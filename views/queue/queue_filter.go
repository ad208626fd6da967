package queue

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// chip is one filter. It offers choices, or fields to type into, or only its own removal.
type chip struct {
	id, label string
	// chosen says what it selects, if anything.
	chosen string
	// parameters are those of the address that it sets.
	parameters []string
	choices    []choice
	fields     []ui.Field
}

type choice struct{ parameter, value, label string }

// statusChoices are in the words of ui.StatusOf, as far as an address can select by them.
var statusChoices = []choice{
	{"outcome", string(rules.Unknown), "Unknown"},
	{"outcome", string(rules.Pending), "Pending"},
	{"outcome", string(rules.NotSent), "Not sent"},
	{"outcome", string(rules.NotApplied), "Not refunded, not done"},
	{"outcome", string(rules.Mismatch), "Wrong amount or result"},
	{"outcome", string(rules.Applied), "Refunded, done"},
	{"state", string(rules.AwaitingApproval), "Waiting for approval"},
	{"state", string(rules.AwaitingRepair), "Needs fixing"},
	{"state", string(rules.Compensated), "Undone"},
	{"state", string(rules.Excluded), "Excluded"},
	{"state", string(rules.Declined), "Declined"},
}

// otherStates are not offered, but other pages link to them.
var otherStates = map[rules.State]string{
	rules.Queued: "Waiting to be sent", rules.InFlight: "Being sent", rules.Checking: "Being checked",
	rules.ReadyToRetry: "Can be retried", rules.InReview: "Needs a decision", rules.Resolved: "Closed as done",
}

var sortChoices = []choice{
	{"sort", string(models.ByUrgency), "Most urgent first"},
	{"sort", string(models.OldestFirst), "Oldest first"},
	{"sort", string(models.NewestFirst), "Newest first"},
}

func labelOf(choices []choice, parameter, value string) string {
	for _, each := range choices {
		if each.parameter == parameter && each.value == value {
			return each.label
		}
	}
	return value
}

func (q Queue) statusChip() chip {
	filter, tab := q.Filter, q.Filter.Effective()
	state, unoffered := otherStates[filter.State]
	if !unoffered {
		state = labelOf(statusChoices, "state", string(filter.State))
	}
	return chip{
		id: "status", label: "Status", parameters: []string{"outcome", "state"},
		chosen: ui.Joined(labelOf(statusChoices, "outcome", string(filter.Outcome)), state),
		choices: slices.DeleteFunc(slices.Clone(statusChoices), func(each choice) bool {
			return each.parameter == "state" && tab != models.TabAll && rules.State(each.value).Closed() != tab.Closed()
		}),
	}
}

func chipOf(parameter, label, value string, offered []ui.Choice) chip {
	made := chip{id: parameter, label: label, parameters: []string{parameter}}
	for _, each := range offered {
		made.choices = append(made.choices, choice{parameter, each.Value, each.Label})
	}
	made.chosen = labelOf(made.choices, parameter, value)
	return made
}

// chips leaves out those that have nothing to offer or to say.
func (q Queue) chips(ctx context.Context) []chip {
	filter, providers := q.Filter, ui.Providers{}
	for _, name := range q.Destinations {
		providers[name] = q.Providers.Title(name)
	}
	var workflows, owners []ui.Choice
	for _, name := range q.Workflows {
		workflows = append(workflows, ui.Choice{Value: name, Label: name})
	}
	for _, owner := range models.NamedApart(q.Owners) {
		owners = append(owners, ui.UserChoice(owner))
	}
	currency := filter.Currency
	if currency == models.NoCurrency {
		currency = "none, or no amount"
	}
	return slices.DeleteFunc([]chip{
		q.statusChip(),
		chipOf("provider", "Provider", filter.Destination, providers.Choices()),
		chipOf("workflow", "Workflow", filter.Workflow, workflows),
		chipOf("owner", "Owner", ui.NonZero(filter.Owner), owners),
		{
			id: "amount", label: "Amount", parameters: []string{"min", "max"}, chosen: rangeText(filter.LeastAmount, filter.MostAmount),
			fields: []ui.Field{{Name: "min", Label: "At least", Hint: "Such as 49.90 or 49,90"}, {Name: "max", Label: "At most"}},
		},
		{
			id: "date", label: "Date", parameters: []string{"from", "before"},
			chosen: rangeText(boundText(ctx, filter.ReceivedFrom, 0), boundText(ctx, filter.ReceivedBefore, -1)),
			fields: []ui.Field{{Name: "since", Label: "Asked on or after", Hint: "Such as 3 Dec or yesterday"}, {Name: "until", Label: "Asked on or before"}},
		},
		chipOf("currency", "Currency", currency, nil),
		chipOf("outage", "Outage", ui.NonZero(filter.Outage), nil),
	}, func(each chip) bool { return each.chosen == "" && len(each.choices)+len(each.fields) == 0 })
}

func rangeText(least, most string) string {
	switch {
	case least == most:
		return least
	case most == "":
		return "from " + least
	case least == "":
		return "up to " + most
	}
	return least + " to " + most
}

// boundText names a bound by the day that it begins or, with a shift of -1, ends. One from another page may be at any hour.
func boundText(ctx context.Context, bound time.Time, shift int) string {
	switch local := bound.In(ui.Zone(ctx)); {
	case bound.IsZero():
		return ""
	case local.Equal(ui.StartOfDay(local, 0)):
		return ui.StartOfDay(local, shift).Format(ui.DayLayout)
	default:
		return local.Format(models.TimeLayout)
	}
}

// typedForm holds what was typed, or else the days of the list's bounds.
func (q Queue) typedForm(ctx context.Context) ui.Form {
	form := q.Typed
	form.Values = url.Values{}
	if from := q.Filter.ReceivedFrom; !from.IsZero() {
		form.Values.Set("since", from.In(ui.Zone(ctx)).Format(ui.DayLayout))
	}
	if before := q.Filter.ReceivedBefore; !before.IsZero() {
		form.Values.Set("until", before.Add(-time.Microsecond).In(ui.Zone(ctx)).Format(ui.DayLayout))
	}
	maps.Copy(form.Values, q.Typed.Values)
	return form
}

func (c chip) isRefusedIn(form ui.Form) bool {
	for _, problem := range form.Errors {
		if slices.ContainsFunc(c.fields, func(field ui.Field) bool { return field.Name == problem.Field }) {
			return true
		}
	}
	return false
}

// without is the query of the list's first page, without these parameters. It always has a tab.
func without(place ui.Place, parameters ...string) url.Values {
	query := place.Query()
	query.Del("after")
	for _, name := range parameters {
		query.Del(name)
	}
	return query
}

// addedTo is an address that has a query, with the choice made.
func (c choice) addedTo(address string) string {
	return address + ui.OnlyIf(c.value != "", "&"+c.parameter+"="+url.QueryEscape(c.value))
}
