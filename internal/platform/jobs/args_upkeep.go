package jobs

// Tidy deletes what has expired.
type Tidy struct{}

// Kind names the job in River's table.
func (Tidy) Kind() string { return "tidy" }

// GroupFailures folds the failures that sends have appended into outages.
type GroupFailures struct{}

// Kind names the job in River's table.
func (GroupFailures) Kind() string { return "group_failures" }

// FoldChanges folds the changes that operations have appended into the reports' facts and rollups.
type FoldChanges struct{}

// Kind names the job in River's table.
func (FoldChanges) Kind() string { return "fold_changes" }
