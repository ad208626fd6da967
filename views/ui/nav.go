package ui

import (
	"slices"

	"recovery-inbox/internal/notify/alert"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Section is a part of the site that has a link in the side bar, or a tab under one. Its value is its address.
type Section string

// The sections.
const (
	SectionQueue        Section = "/"
	SectionApprovals    Section = "/approvals"
	SectionMentions     Section = "/mentions"
	SectionOutages      Section = "/outages"
	SectionQuarantine   Section = "/quarantine"
	SectionBatches      Section = "/batches"
	SectionPauses       Section = "/pauses"
	SectionReports      Section = "/reports"
	SectionAlerts       Section = alert.PagePath
	SectionUsers        Section = "/admin/users"
	SectionTokens       Section = "/admin/tokens"
	SectionAudit        Section = "/admin/audit"
	SectionCustomers    Section = "/admin/customers"
	SectionDestinations Section = "/destinations"
)

// NavLink is a link in the side bar.
type NavLink struct {
	Label   string
	Section Section
	// Roles see the link; without any, everyone does. The route guards itself.
	Roles []rules.Role
}

// QueueList is one of the queue's standing lists.
type QueueList struct {
	Label string
	Tab   models.Tab
}

// QueueLists are in the side bar's order.
var QueueLists = []QueueList{
	{"Needs a person", models.TabPerson},
	{"Mine", models.TabMine},
	{"Unowned", models.TabUnowned},
	{"Waiting", models.TabWaiting},
	{"All open", models.TabOpen},
	{"Closed", models.TabClosed},
}

// URL is the list's address. What needs a person is the home page.
func (l QueueList) URL() string {
	return string(SectionQueue) + OnlyIf(l.Tab != models.TabPerson, "?tab="+l.Tab.Name())
}

// owners are the roles that can own an operation.
var owners = rules.ActionHandOver.Roles()

var teamLinks = []NavLink{
	{Label: "Approvals", Section: SectionApprovals, Roles: []rules.Role{rules.Support, rules.Approver}},
	{Label: "Mentions", Section: SectionMentions},
	{Label: "Quarantine", Section: SectionQuarantine},
	{Label: "Outages", Section: SectionOutages},
	{Label: "Batches", Section: SectionBatches, Roles: owners},
	{Label: "Providers", Section: SectionDestinations},
	{Label: "Reports", Section: SectionReports, Roles: []rules.Role{rules.Approver, rules.Manager}},
	{Label: "Settings", Section: SectionUsers, Roles: []rules.Role{rules.Admin}},
}

// tabsUnder holds the pages that share one link in the side bar, and show as tabs above each other.
var tabsUnder = map[Section][]NavLink{
	SectionDestinations: {
		{Label: "Providers", Section: SectionDestinations},
		{Label: "Pauses", Section: SectionPauses},
	},
	SectionUsers: {
		{Label: "Users", Section: SectionUsers},
		{Label: "Tokens", Section: SectionTokens},
		{Label: "Alerts", Section: SectionAlerts},
		{Label: "Audit log", Section: SectionAudit},
		{Label: "Customer data", Section: SectionCustomers},
	},
}

func (p Page) isUnder(link NavLink) bool {
	return link.Section == p.Section || slices.ContainsFunc(tabsUnder[link.Section], func(tab NavLink) bool { return tab.Section == p.Section })
}

// isOn reports whether the page is the list, or was opened from it.
func (p Page) isOn(list QueueList) bool {
	return p.Section == SectionQueue && p.Place.Query().Get("tab") == list.Tab.Name()
}

// count is shown beside the section's link, unless zero.
func (p Page) count(section Section) int64 {
	return map[Section]int64{SectionApprovals: p.Awaiting, SectionMentions: p.Mentions, SectionOutages: p.OpenOutages, SectionQuarantine: p.Quarantined}[section]
}

func (p Page) queueLists() []QueueList {
	return slices.DeleteFunc(slices.Clone(QueueLists), func(list QueueList) bool { return list.Tab == models.TabMine && !p.User.HasAny(owners...) })
}

func (p Page) teamLinks() []NavLink {
	return slices.DeleteFunc(slices.Concat(teamLinks, p.ExtraNav), func(link NavLink) bool {
		empty := link.Section == SectionQuarantine && p.Quarantined == 0 || link.Section == SectionMentions && p.Mentions == 0 && !p.isUnder(link)
		return empty || len(link.Roles) > 0 && !p.User.HasAny(link.Roles...)
	})
}

// AwayPath is the page that says who is away.
const AwayPath = "/away"

// RestorePath is the address of the page about the last restore from backup.
const RestorePath = "/restore"

// The addresses at which people sign in and choose passwords.
const (
	SSOPath            = "/login/sso"
	ChoosePasswordPath = "/password"
	OwnPasswordPath    = "/account/password"
)
