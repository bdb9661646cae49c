// Package replica keeps copies of a database on several machines. Each copy is an ordinary database in a folder of
// its own, which applies the messages of one NATS JetStream stream, the log, in order.
//
// Reads are local, and go on while NATS is down. Any replica can write: the write goes to the log, and the call
// returns once this replica has applied it. So a replica reads its own writes, and the others' a moment later.
// An error means that nothing is stored, unless it is [query.ErrInDoubt]. Use [WithKey] to repeat such a write.
//
// A transaction may read. It is stored only if what it read is still so when the log reaches it, and otherwise its
// function runs again. So that function must not add to a variable outside it.
//
// Graphs are the same on every replica. Models are not, since each replica trains its own.
//
// Replicas put checkpoints, which are backups, in NATS's object store, and trim the log. A new replica starts from the
// latest. docs/replicas.md is the guide.
package replica
