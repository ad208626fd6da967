// Package simulation is a test and nothing else. From a seed it plays a history of faults, workflows
// and people against the inbox, and judges it by a provider's ledger.
//
// One world is played against two desks: the rules with their history in memory, and the real use
// cases on PostgreSQL. The world keeps to what the promises assume, and to nothing else.
package simulation
