package alert

import (
	"slices"

	"recovery-inbox/models"
)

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
