package main

import (
	"context"
	"encoding/json/v2"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/occam/occam/classify"
	"github.com/occam/occam/modelfile"
	"github.com/occam/occam/table"
)

const largestBody = 16 << 20

type service struct {
	model   *classify.Online
	path    string
	unsaved atomic.Bool
}

func (s *service) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /learn", answer(func(rows []table.Row) (any, error) {
		err := s.model.Add(rows...) // all of them, or none
		if err == nil && len(rows) > 0 {
			s.unsaved.Store(true)
		}
		return map[string]int{"learned": len(rows)}, err
	}))
	mux.Handle("POST /classify", answer(func(row table.Row) (any, error) {
		p, err := s.model.Predict(row)
		return map[string]any{"class": p.Class, "probabilities": p.Probabilities}, err
	}))
	// A web page can reach loopback too: from its own origin, or by pointing its name at 127.0.0.1.
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := (&url.URL{Host: r.Host}).Hostname(); host != "127.0.0.1" && host != "localhost" {
			http.Error(w, "ask for 127.0.0.1 or localhost", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	}))
}

// answer serves a function from JSON to JSON.
func answer[Request any](reply func(Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		var response any
		err := json.UnmarshalRead(http.MaxBytesReader(w, r.Body, largestBody), &request)
		if err == nil {
			response, err = reply(request)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.MarshalWrite(w, response, json.Deterministic(true)) // only the client's leaving can fail it
	}
}

// checkpoint saves what has been learned. The file is replaced by renaming, so a kill leaves the one before.
func (s *service) checkpoint() error {
	if !s.unsaved.Swap(false) {
		return nil
	}
	fit, err := s.model.Fit(context.Background())
	if err == nil {
		err = modelfile.Save(context.Background(), s.path, fit)
	}
	if err != nil {
		s.unsaved.Store(true)
	}
	return err
}
