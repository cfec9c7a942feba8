// Service is an example of naive Bayes that learns and classifies over HTTP, on loopback only.
//
//	go run ./examples/service -model tickets.occam -target team -text body -numbers age
//	curl localhost:8080/learn -d '[{"team": "billing", "body": "refund my invoice", "age": 3}]'
//	curl localhost:8080/classify -d '{"body": "invoice"}'
//
// It goes on from the model file if there is one, and saves to it as it learns and when it is told to stop.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/occam/occam/classify"
	"github.com/occam/occam/modelfile"
	"github.com/occam/occam/table"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	port := flag.Int("port", 8080, "the port on 127.0.0.1; 0 takes a free one")
	path := flag.String("model", "service.occam", "the `file` of checkpoints")
	every := flag.Duration("every", 10*time.Second, "the time between checkpoints")
	settings, schema := classify.Classifier{}, table.Schema{}
	columns := func(name, usage string, kind table.Kind, also func(column string)) {
		flag.Func(name, usage+", for a new model", func(list string) error {
			for column := range strings.SplitSeq(list, ",") {
				schema = append(schema, table.Field{Name: column, Kind: kind})
				also(column)
			}
			return nil
		})
	}
	columns("target", "the `field` of the class", table.Levels, func(column string) { settings.Target = column })
	columns("numbers", "the `fields` of numbers", table.Numbers, func(string) {})
	columns("levels", "the `fields` of levels", table.Levels, func(string) {})
	columns("text", "the `fields` of prose", table.Levels, func(column string) { settings.Text = append(settings.Text, column) })
	if flag.Parse(); *every <= 0 {
		return errors.New("-every must be positive")
	}

	model, err := resume(*path)
	if errors.Is(err, fs.ErrNotExist) {
		model, err = settings.NewOnline(schema)
	}
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", *port))
	if err != nil {
		return err
	}
	fmt.Printf("listening on http://%s\n", listener.Addr())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return serve(ctx, listener, &service{model: model, path: *path}, *every)
}

func resume(path string) (*classify.Online, error) {
	saved, err := modelfile.Decoders{classify.Kind: classify.Decode}.Load(path)
	if err != nil {
		return nil, err
	}
	if fit := saved.(*classify.Fit); fit.Model == classify.Naive && fit.Models == nil {
		return fit.Stats().Online(), nil
	}
	return nil, fmt.Errorf("%s cannot go on learning; fit it with --model naive", path)
}

// serve answers until ctx ends, and then saves what the last requests taught.
func serve(ctx context.Context, listener net.Listener, s *service, every time.Duration) error {
	server := &http.Server{Handler: s.handler(), ReadTimeout: 30 * time.Second}
	failed, ticks := make(chan error, 1), time.Tick(every)
	go func() { failed <- server.Serve(listener) }()
	for {
		select {
		case <-ticks:
			if err := s.checkpoint(); err != nil {
				log.Print("no checkpoint: ", err) // the next tick tries again
			}
		case err := <-failed:
			return errors.Join(err, s.checkpoint())
		case <-ctx.Done():
			return errors.Join(server.Shutdown(context.Background()), s.checkpoint())
		}
	}
}
