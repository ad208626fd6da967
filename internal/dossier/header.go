package dossier

import (
	"context"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/notify/alert"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Header is what the frame of every page counts, and warns of.
type Header struct {
	Glance
	// Listed is the length of each list of open work.
	Listed map[models.Tab]int64
	open   models.OpenCounts
	// Stopped holds what is paused or suspended.
	Stopped []flow.Status
	// Restore is the last one from a backup.
	Restore models.Restore
	// Database is blank unless it is suspected.
	Database models.DatabaseIdentity
	// Aside says why this replica leaves operations to others, if it does.
	Aside       string
	AlertRoutes []alert.Health
}

// Glance holds the header's counts, and says whether any of its rare warnings is worth reading.
type Glance struct {
	// Awaiting counts the proposals that the viewer can decide. Those of one batch count as one.
	Awaiting, OpenOutages, Quarantined int64
	// Mentions counts the viewer's that are unread.
	Mentions                       int64
	anyStop, anyRestore, suspected bool
}

const countAwaiting = `(SELECT count(*) FROM proposals WHERE ` + isPending + ` AND ` + awaitsViewer + `) +
	(SELECT count(*) FROM batches WHERE author_id <> @id AND id IN (SELECT batch_id FROM batch_items WHERE ` + models.IsStillProposed + `))`

const restOfGlance = `(SELECT count(*) FROM mentions WHERE user_id = @id AND unread),
	(SELECT count(*) FROM outages WHERE cleared_at IS NULL),
	(SELECT count(*) FROM quarantined_reports WHERE closed_at IS NULL),
	EXISTS (SELECT FROM pauses WHERE resumed_at IS NULL) OR EXISTS (SELECT FROM gates WHERE ` + models.GateIsClosed + `),
	EXISTS (SELECT FROM restores),
	EXISTS (SELECT FROM database_identity WHERE suspicion IS NOT NULL)`

// GlanceFor takes one statement, since every page needs it.
func GlanceFor(db *gorm.DB, viewer rules.Actor, now time.Time) (glance Glance, err error) {
	awaiting := "0"
	if viewer.HasAny(rules.Approver) {
		awaiting = countAwaiting
	}
	err = db.Raw("SELECT "+awaiting+", "+restOfGlance, map[string]any{"id": viewer.ID, "email": viewer.Email, "now": now}).Row().
		Scan(&glance.Awaiting, &glance.Mentions, &glance.OpenOutages, &glance.Quarantined, &glance.anyStop, &glance.anyRestore, &glance.suspected)
	return glance, err
}

// Header reads it for someone who is signed in.
func (r *Reader) Header(ctx context.Context, viewer rules.Actor) (header Header, err error) {
	db := r.db.WithContext(ctx)
	header.Aside = r.inbox.Aside()
	header.open, err = models.CountOpen(db)
	if header.Listed = header.open.ByTab(viewer.ID); err == nil {
		header.Glance, err = GlanceFor(db, viewer, r.inbox.Now())
	}
	if err == nil && header.anyStop {
		header.Stopped, err = r.inbox.Stopped(ctx)
	}
	if err == nil && header.anyRestore {
		header.Restore, err = models.LastRestore(db)
	}
	if err == nil && header.suspected {
		header.Database, err = models.KnownIdentity(db)
	}
	if err == nil {
		header.AlertRoutes, err = alert.Routes(db, r.config.Alerts)
	}
	return header, err
}
