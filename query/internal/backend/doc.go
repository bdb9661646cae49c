// Package backend carries out a call on a graph, in this program or in the one that has the database open.
//
// Each call is declared once, with the function that carries it out. Given a local [Handle], it calls that
// function. Given a connected one, it sends its input through the socket, where the other program's [Server] calls
// the same function and replies with the output. Only exported fields travel.
//
// A connection carries one call at a time, and is used again. The client sends a request and the server replies. A
// reply may instead be a question for a function of the caller's, such as a filter; the client answers it, and waits
// again. A [Scope] asks one question, and serves the calls within it until the answer comes.
package backend
