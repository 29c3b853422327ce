package prompt

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

const maxRequestBytes = 4 << 20

// Handler serves GET and POST /v1/prompt from the patterns that are in force at each request.
func Handler(current func() *patterns.Set) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, body := answer(current(), w, r)
		if err, failed := body.(error); failed {
			body = map[string]string{"error": err.Error()}
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // fails only if the client has gone
	})
}

func answer(set *patterns.Set, w http.ResponseWriter, r *http.Request) (status int, body any) {
	request, err := readRequest(w, r)
	if err != nil {
		return http.StatusBadRequest, err
	}
	if set == nil {
		return http.StatusServiceUnavailable, errors.New("the daemon has not loaded its patterns yet")
	}
	switch p, err := Build(set, request); {
	case errors.Is(err, ErrUnknownRole):
		return http.StatusNotFound, err
	case errors.Is(err, ErrTooLong):
		return http.StatusUnprocessableEntity, err
	case err != nil:
		return http.StatusBadRequest, err
	default:
		return http.StatusOK, p
	}
}

func readRequest(w http.ResponseWriter, r *http.Request) (schemas.PromptRequest, error) {
	query := r.URL.Query()
	request := schemas.PromptRequest{Role: query.Get("role"), Tools: query["tool"]}
	if limit := query.Get("max_chars"); limit != "" {
		var err error
		if request.MaxChars, err = strconv.Atoi(limit); err != nil {
			return request, fmt.Errorf("max_chars is %q, which is no whole number", limit)
		}
	}
	if r.Method == http.MethodPost {
		// A misspelt "safety" would otherwise let that layer be cut.
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&request); err != nil && !errors.Is(err, io.EOF) {
			return request, fmt.Errorf("read the request: %w", err)
		}
	}
	return request, nil
}
