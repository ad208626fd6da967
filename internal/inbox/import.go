package inbox

import (
	"cmp"
	"context"
	"errors"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// importedAtOnce leaves most of the connection pool to everything else.
const importedAtOnce = 6

// Import is one pass over a file.
type Import struct {
	// ID lets a pass that was interrupted recognise the rows that it had added.
	ID uuid.UUID
	// By is the zero Actor for the command line.
	By     rules.Actor
	DryRun bool
}

// ImportedRun is a row of a backlog. Import fills in what became of it.
type ImportedRun struct {
	Submission
	Attempt ReportedAttempt

	// Added and Known are both false for a row that has a Problem, or that was not reached.
	Added, Known bool
	Problem      string
}

// Import takes in the runs that have no Problem, each with an unknown outcome, for only a person to send.
// Unlike a report it never touches an operation that exists: a file is no news of another call.
func (i *Inbox) Import(ctx context.Context, pass Import, runs []*ImportedRun) error {
	db, mark := i.db.WithContext(ctx), ReportedAttempt{ID: "import:" + pass.ID.String()}
	var keys []string
	for _, run := range runs {
		keys = append(keys, run.Key)
	}
	found, err := models.KnownKeys(db, keys, mark.Identity())
	if err != nil {
		return err
	}
	known := map[string]*models.KnownKey{}
	for index := range found {
		known[found[index].Key] = &found[index]
	}
	var group errgroup.Group
	group.SetLimit(importedAtOnce)
	for _, run := range runs {
		if run.Problem != "" {
			continue
		}
		run.Attempt.ID = mark.ID
		group.Go(func() error {
			err := i.importRun(ctx, pass, run, known[run.Key])
			if problem, ok := errors.AsType[*FieldError](err); ok {
				run.Problem, err = problem.Error(), nil
			}
			return err
		})
	}
	return group.Wait()
}

func (i *Inbox) importRun(ctx context.Context, pass Import, run *ImportedRun, known *models.KnownKey) error {
	// Never complete: a row does not show how often its run tried.
	arrived, err := i.arriveWith(models.Token{}, Report{Submission: run.Submission, Attempts: []ReportedAttempt{run.Attempt}}, models.OriginImport)
	if err != nil {
		return err
	}
	if known == nil {
		arrived.By = person(pass.By)
		arrived.By.Name = cmp.Or(pass.By.Name, "command line")
		if err := i.importNew(ctx, pass, arrived); !errors.Is(err, errKnownKey) {
			run.Added = err == nil
			return err
		}
		found, err := models.KnownKeys(i.db.WithContext(ctx), []string{run.Key}, run.Attempt.Identity())
		if err != nil {
			return err
		}
		known = &found[0]
	}
	if err = arrived.CompareRow(*known); err == nil {
		run.Added, run.Known = known.HasAttempt, !known.HasAttempt
	}
	return err
}

func (i *Inbox) importNew(ctx context.Context, pass Import, arrived *arrival) error {
	err := i.draft(arrived)
	switch {
	case err != nil:
	case !pass.DryRun:
		_, err = i.create(ctx, arrived)
	case arrived.Owner != "":
		owners, err := i.store.Outside(ctx).Users(i.OwnersOf(arrived.Arrival))
		return cmp.Or(err, i.Vet(arrived.Arrival, owners))
	}
	return err
}
