package stats

import "context"

// Fold runs the fold alone, without the inbox's other jobs.
func (s *Service) Fold(ctx context.Context) error { return s.fold(ctx) }
