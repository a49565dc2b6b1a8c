package dev

import (
	"context"
	"os"
)

// WhileParentLives returns a context that ends when the process that started
// this one does. Call stop to end the watch.
func WhileParentLives(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	go func(parent int) {
		if awaitExit(ctx, parent) {
			cancel()
		}
	}(os.Getppid())
	return ctx, cancel
}
