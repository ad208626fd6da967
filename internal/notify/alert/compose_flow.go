package alert

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

func (d *draft) tellOfOutage(id int64, notices []models.Notice) error {
	tally, err := tallyOutage(d.db, id)
	if err != nil {
		return err
	}
	if d.Kind == models.NoticeOutage && tally.Open == 0 {
		return errOutdated
	}
	examples, err := outageExamples(d.db, id, mostNamed)
	if err != nil {
		return err
	}
	cause := cmp.Or(wording.Cause(tally.Cause), "checks failing")
	d.Subject += " at " + field(tally.Destination) + ": " + cause + ", " + operations(tally.Total)
	d.Count, d.URL = tally.Total, d.service.link(tally.Path())
	d.say("Failures came from %s to %s.", tally.FirstAt.UTC().Format(models.TimeLayout), tally.LastAt.UTC().Format(models.TimeLayout))
	d.say("Open: %d, of which %d need a person. Resolved: %d. Compensated: %d. Excluded or declined: %d. Outcome unknown: %d.",
		tally.Open, tally.NeedPerson, tally.Resolved, tally.Compensated, tally.Total-tally.Open-tally.Resolved-tally.Compensated, tally.Unknown)
	d.countNews(notices)
	d.sayWorkflows(tally.Workflows)
	d.say("%s", d.processingOf(tally.Destination, tally.Workflows...).sentence())
	if d.Kind == models.NoticeOutage {
		d.say("These operations raise no alerts of their own, so follow them on the outage's page. A summary comes when all are closed.")
	}
	for _, operation := range examples {
		d.name(operation, operation.Path())
	}
	return nil
}

func (d *draft) countNews(notices []models.Notice) {
	byKind := map[models.NoticeKind][]models.Notice{}
	for _, notice := range notices {
		if notice.OperationID != nil && notice.Kind != models.NoticeNeedsPerson {
			byKind[notice.Kind] = append(byKind[notice.Kind], notice)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		heading := kinds[kind].heading
		if kind == models.NoticeAssigned {
			heading = "Handed over"
		}
		d.say("%s: %s.", heading, operations(len(onePerOperation(byKind[kind]))))
	}
}

func (d *draft) sayWorkflows(names []string) {
	d.Workflows = union(d.Workflows, names[:min(len(names), mostNamed)])
	if len(names) > mostNamed {
		d.say("Workflows: %s and %d more.", field(strings.Join(d.Workflows, ", ")), len(names)-mostNamed)
	} else if len(names) > 0 {
		d.say("Workflows: %s.", field(strings.Join(names, ", ")))
	}
}

// tellOfStop leaves out the reason for a pause, where people paste what the provider said.
func (d *draft) tellOfStop(target models.Target) error {
	counts, err := models.CountOpen(d.db)
	if err != nil {
		return err
	}
	var waiting int64
	var workflows []string
	destination := target.Name
	if target.Scope == models.ScopeWorkflow {
		destination, workflows = "", []string{target.Name}
	}
	standing := d.processingOf(destination, workflows...)
	for _, group := range counts {
		if target.Scope == models.ScopeWorkflow && group.Workflow == target.Name || target.Scope == models.ScopeDestination && group.Destination == target.Name {
			waiting += group.Count
			if group.Workflow != "" {
				workflows = union(workflows, []string{group.Workflow})
			}
		}
	}
	d.Subject, d.URL = d.Subject+": "+string(target.Scope)+" "+field(target.Name), d.service.link("/pauses")
	index := slices.IndexFunc(d.stopped, func(status flow.Status) bool { return status.Target == target })
	if index < 0 || standing == running {
		return errOutdated
	}
	if pause := d.stopped[index].Pause; pause != nil {
		d.say("%s paused it on %s. Nothing is sent until someone resumes it.", field(pause.PausedBy), pause.PausedAt.UTC().Format(models.TimeLayout))
	}
	d.say("%s New work is kept. Open now: %s.", standing.sentence(), operations(int(waiting)))
	slices.Sort(workflows)
	d.sayWorkflows(workflows)
	return nil
}

func (d *draft) tellOfSilence(target models.Target) error {
	var watch Watch
	if err := d.db.Where("workflow = ?", target.Name).Find(&watch).Error; err != nil {
		return err
	}
	d.Subject, d.URL, d.Workflows = d.Subject+": "+field(target.Name), d.service.link("/?workflow="+url.QueryEscape(target.Name)), []string{target.Name}
	since := watch.QuietSince().UTC().Format(models.TimeLayout)
	if watch.HeardAt == nil {
		d.say("The workflow %s has sent nothing since the inbox began to listen, on %s.", field(target.Name), since)
	} else {
		d.say("The workflow %s has sent nothing, not even a heartbeat, since %s.", field(target.Name), since)
	}
	d.say("If it has stopped, its requests are not reaching the inbox. %s", d.processingOf("", target.Name).sentence())
	return nil
}

func (d *draft) tellOfSuspicion() error {
	known, err := models.KnownIdentity(d.db)
	if err != nil {
		return err
	}
	if !known.Suspected() {
		return errOutdated
	}
	d.URL, d.Paused = d.service.link("/restore"), true
	d.say("%s Its last saved change was on %s.", known.Sign.Words(), known.LastSavedAt.UTC().Format(models.TimeLayout))
	d.say("New work is kept, but nothing is sent or claimed until an admin says whether data was lost.")
	return nil
}

func (d *draft) tellOfRevertedSettings(destination string) {
	d.Subject, d.URL = d.Subject+": "+field(destination), d.service.link("/destinations")
	d.say("No running replica held the current settings for %s, so one has published its own, which had been replaced before.", field(destination))
	d.say("If you did not mean to go back, restart every replica with the right file. The audit log shows what changed.")
}

func (d *draft) tellOfUnfitReplica(host string) error {
	replicas, err := models.Replicas(d.db)
	if err != nil {
		return err
	}
	index := slices.IndexFunc(replicas, func(replica models.Replica) bool { return replica.Host == host && replica.Fault != "" })
	if index < 0 {
		return errOutdated
	}
	d.Subject, d.URL = d.Subject+": "+field(host), d.service.link("/")
	d.say("The replica on %s sends and judges nothing, because %s.", field(host), replicas[index].Fault.Words())
	d.say("It keeps new work for any other replica, and carries on by itself once that is put right.")
	return nil
}
