// Package simulation is a test and nothing else. From a seed it plays a history of faults, workflows
// and people against the inbox, and judges it by a provider's ledger.
//
// One world is played against the real use cases at two desks: one keeps its operations in memory,
// and one in PostgreSQL. The world keeps to what the promises assume, and to nothing else.
package simulation
