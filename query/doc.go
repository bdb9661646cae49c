// Package query is gelsumm's API: an embedded graph database in which every node has a vector.
//
// [Open] returns a [DB], the one handle that an application needs. It is safe for concurrent use,
// and is meant to stay open for the life of the program.
//
// A graph's edges have positive weights. [DB.Update] changes it in a [Tx],
// [DB.Import] adds to it in bulk through a [Loader], and [DB.View] reads a [Snapshot] of it. A Tx or
// a Snapshot belongs to one goroutine and ends with the function that received it.
//
// A plain [Edge] is undirected. A [TypedEdge] can also have a type, a direction and a time, and its
// type says how much it shapes the vectors ([DB.SetFactor]) and when it expires ([DB.SetKeep]). Nodes can
// have [Properties], and [Tx.SetValue] commits the application's own state with the graph.
//
// Beside the graph the database keeps a summary of it, in which like nodes share a supernode.
// Models train on that summary, on the first read or in [DB.Train]. [DB.Vector] restores a node's
// vector from the supernodes around it, so a write shows in the vectors as soon as it commits.
// Each training is a generation; once enough of the graph has changed, the next is trained as
// [Options.Refresh] says, and turned to agree with the last.
//
// [DB.Recommend] and [DB.RecommendForBasket] list the edges that are likeliest to come, [DB.Trending] what is
// popular now, [DB.Similar] finds
// nodes with like vectors, and [DB.Metrics] counts and times what the database does.
//
// Writers take turns, so the function given to Update must not call the DB: it would wait for itself.
package query
