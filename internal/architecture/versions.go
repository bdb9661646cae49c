//go:build versions

// This file is never built. Its import keeps a requirement in go.mod that go mod tidy would otherwise drop.

package architecture

// gorgonia needs an old Arrow, which requires gRPC v1.39.0 without using it here. Unless we require a later
// one, that is what go mod tidy chooses for an application that imports both embed/gnn and gRPC.
import _ "google.golang.org/grpc/codes"
