package demo

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
	reportview "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

// statusTones leaves out the statuses in which nothing stands.
var statusTones = map[string]ui.Tone{
	string(sandbox.RefundSucceeded): ui.ToneSuccess, string(sandbox.RecordScheduled): ui.ToneSuccess,
	string(sandbox.RecordDone): ui.ToneSuccess, string(sandbox.RefundPending): ui.ToneInfo,
	string(sandbox.RefundRequiresAction): ui.ToneInfo, string(sandbox.RecordQueued): ui.ToneInfo,
}

// ledger lists all that the provider holds, newest first.
func (d *Demo) ledger(ctx context.Context) ([]reportview.LedgerEntry, error) {
	entries := d.holdings()
	ids, keys := make([]string, len(entries)), make([]string, len(entries))
	for i, entry := range entries {
		ids[i], keys[i] = entry.ID, entry.OperationKey
	}
	db := d.database.Gorm.WithContext(ctx)
	named, err := models.Tables{DB: db}.OperationsByKeys(keys)
	if err != nil {
		return nil, err
	}
	var claimed []struct {
		models.Operation
		EffectID string
	}
	err = db.Raw(`SELECT operations.*, effects.provider_id AS effect_id FROM effects JOIN operations ON id = operation_id
		WHERE effects.provider_id IN ?`, ids).Scan(&claimed).Error
	for i := range entries {
		entry := &entries[i]
		for _, operation := range named {
			if operation.Key == entry.OperationKey {
				entry.Operation = &operation
			}
		}
		for _, owner := range claimed {
			if owner.EffectID == entry.ID {
				entry.Operation, entry.OperationKey, entry.Confirmed = &owner.Operation, owner.Key, true
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b reportview.LedgerEntry) int { return b.Made.Compare(a.Made) })
	return entries, err
}

// holdings names each entry's operation by the reference that the provider was given.
func (d *Demo) holdings() []reportview.LedgerEntry {
	var entries []reportview.LedgerEntry
	for api, provider := range d.providers {
		at := " at " + d.config.Destinations[string(api)].Contract().Provider
		for _, refund := range provider.Refunds() {
			currency := strings.ToUpper(refund.Currency)
			entries = append(entries, reportview.LedgerEntry{
				ID: refund.ID, Status: string(refund.Status), Made: refund.Created,
				OperationKey: cmp.Or(refund.Metadata["operation_key"], destination.ReferenceIn(refund.Reference)),
				What:         "Refund of " + money.Format(refund.Amount, currency, money.ISODecimals(currency)) + " on " + refund.Charge + at,
			})
		}
	}
	for _, job := range d.Provider.Jobs() {
		entries = append(entries, recordEntry(job, "Job at "+job.Field("site_id")))
	}
	for _, job := range d.Provider.Records(sandbox.Tasks) {
		what := "Courier job at " + job.Field("site_id")
		if subject := job.Field("subject"); subject != "" {
			what = "Task: " + subject
		}
		entries = append(entries, recordEntry(job, what))
	}
	for _, contact := range d.Provider.Records(sandbox.Contacts) {
		entries = append(entries, recordEntry(contact, "Contact"))
	}
	for _, email := range d.Provider.Records(sandbox.Emails) {
		entries = append(entries, recordEntry(email, "Email: "+email.Field("subject")))
	}
	for i, entry := range entries {
		entries[i].Tone = cmp.Or(statusTones[entry.Status], ui.ToneNeutral)
	}
	return entries
}

func recordEntry(record sandbox.Record, what string) reportview.LedgerEntry {
	entry := reportview.LedgerEntry{ID: record.ID, What: what, Status: string(record.State), Made: record.Created, OperationKey: record.Reference}
	if record.Deleted {
		entry.Status = "deleted"
	}
	return entry
}
