package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/triage/outage"
	"recovery-inbox/models"
)

// Service makes records. Each method returns models.ErrNotFound for a subject that does not exist.
type Service struct {
	DB     *gorm.DB
	Inbox  *inbox.Inbox
	Config *config.Config
	Now    func() time.Time
}

// OfOperation covers one operation. The last verified step and the restart point are its request's.
func (s Service) OfOperation(ctx context.Context, id uuid.UUID) (*Record, error) {
	operation, err := models.OperationByID(s.DB.WithContext(ctx), id)
	if err != nil {
		return nil, err
	}
	steps, err := s.Inbox.Steps(ctx, []models.Operation{operation})
	if err != nil {
		return nil, err
	}
	request, err := s.Inbox.RequestOf(ctx, operation)
	if err != nil {
		return nil, err
	}
	record, err := s.assemble(ctx, steps)
	if err != nil {
		return nil, err
	}
	record.Kind, record.Title, record.Path = ofOperation, operation.Name(), operation.Path()
	record.LastVerified, record.RestartPoint = verification(request.LastVerified()), request.Restart().Advice
	return record, s.readPrevention(ctx, record)
}

// OfRequest covers the steps of a request's page.
func (s Service) OfRequest(ctx context.Context, ref models.RequestRef) (*Record, error) {
	request, err := s.Inbox.Request(ctx, ref, rules.Actor{})
	if err != nil {
		return nil, err
	}
	record, err := s.assemble(ctx, request.Steps)
	if err != nil {
		return nil, err
	}
	record.Kind, record.Title, record.Path = ofRequest, "Request "+ref.ID, ref.Path()
	record.LastVerified, record.RestartPoint = verification(request.LastVerified()), request.Restart().Advice
	return record, s.readPrevention(ctx, record)
}

// OfOutage counts all of an outage's operations, and draws its lists from the most urgent and the last closed.
func (s Service) OfOutage(ctx context.Context, id int64, title func(models.Outage) string) (*Record, error) {
	report, err := outage.Read(s.DB.WithContext(ctx), id)
	if err != nil {
		return nil, err
	}
	sample, err := sampleOutage(s.DB.WithContext(ctx), id, longestList)
	if err != nil {
		return nil, err
	}
	steps, err := s.Inbox.Steps(ctx, sample.Operations)
	if err != nil {
		return nil, err
	}
	record, err := s.assemble(ctx, steps)
	if err != nil {
		return nil, err
	}
	if record.Outage, err = readOutage(s.DB.WithContext(ctx), report, sample.Workflows); err != nil {
		return nil, err
	}
	record.Kind, record.Path = ofOutage, report.Path()
	record.Title = fmt.Sprintf("%s, %s to %s", title(report.Outage), timeText(report.FirstAt), timeText(report.LastAt))
	record.summarise(report)
	record.Workflows, record.Checks.Total = s.workflows(sample.Workflows), int(sample.Checks)
	if index := slices.IndexFunc(steps, (*inbox.Step).Verified); index >= 0 {
		record.LastVerified = verification(steps[index])
	}
	return record, s.readPrevention(ctx, record)
}

// summarise replaces what the sample showed by what holds for the whole outage.
func (r *Record) summarise(report outage.Report) {
	r.Operations = int(report.All.Count)
	for _, tally := range report.ByState {
		r.ByState[tally.Filter.State] = int(tally.Count)
	}
	for _, tally := range report.ByOutcome {
		r.ByOutcome[tally.Filter.Outcome] = int(tally.Count)
	}
	r.Owners = listOf([]string{cmp.Or(report.OwnerName, unowned)})
	r.Queued.Total += max(0, int(report.Open.Count)-longestList)
	r.RestartPoint = "Nothing to restart: every operation has closed."
	if report.Open.Count > 0 {
		r.RestartPoint = fmt.Sprintf("Each open operation has its own. Open: %d. Check them first, then retry what is left.", report.Open.Count)
	}
	if report.Unknown.Count > 0 {
		r.RestartPoint += fmt.Sprintf(" Outcome unknown, and not to be repeated outside the inbox: %d.", report.Unknown.Count)
	}
}

func (s Service) workflows(names []string) List[Workflow] {
	var workflows []Workflow
	for _, name := range distinct(names) {
		settings := s.Config.Workflows[name]
		workflows = append(workflows, Workflow{Name: name, EscalateTo: cmp.Or(settings.EscalateTo, strings.Join(settings.Owners, ", "))})
	}
	return listOf(workflows)
}

// outageSample is a bounded look at an outage of any size.
type outageSample struct {
	// Operations holds the most urgent of the open ones, then those that closed last.
	Operations []models.Operation
	// Workflows are the names, the one with the most operations first.
	Workflows []string
	// Checks counts the lookups made for all of the outage's operations.
	Checks int64
}

// sampleOutage returns at most limit each of open operations, closed ones and workflows.
func sampleOutage(db *gorm.DB, id int64, limit int) (outageSample, error) {
	var sample outageSample
	var closed []models.Operation
	const member = " IN (SELECT operation_id FROM outage_members WHERE outage_id = ?)"
	err := db.Transaction(func(tx *gorm.DB) error {
		members := tx.Model(&models.Operation{}).Where("id"+member, id).Limit(limit).Session(&gorm.Session{})
		if err := members.Where("closed_at IS NULL").Order("urgent_at, id").Find(&sample.Operations).Error; err != nil {
			return err
		}
		if err := members.Where("closed_at IS NOT NULL").Order("closed_at DESC, id DESC").Find(&closed).Error; err != nil {
			return err
		}
		if err := members.Group("workflow").Order("count(*) DESC, workflow").Pluck("workflow", &sample.Workflows).Error; err != nil {
			return err
		}
		return tx.Model(&models.Event{}).Where("operation_id"+member+" AND kind = ?", id, models.EventCheck).Count(&sample.Checks).Error
	}, models.OneSnapshot)
	sample.Operations = append(sample.Operations, closed...)
	return sample, err
}
