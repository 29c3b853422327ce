package otlp

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	collectorlogs "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	collectortrace "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/daemon/api"
	"github.com/cepd/cepd/internal/health/metrics"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

const (
	maxBodyBytes = 32 << 20
	protobufType = "application/x-protobuf"
	jsonType     = "application/json"
)

// Receiver has the handlers, which expect the identity that a creds.Gate finds.
type Receiver struct {
	JS      jetstream.JetStream
	Stream  jetstream.Stream
	Intake  *api.Intake
	Hold    time.Duration
	Metrics *metrics.Metrics
	Report  func(error)
}

// held is an event in the stream. The field names are stored, as version 1.
type held struct {
	Trace string `json:"trace,omitempty"`
	// Conversation is empty if only the trace is known.
	Conversation string        `json:"conversation,omitempty"`
	Event        schemas.Event `json:"event"`
}

// Traces serves POST /v1/traces.
func (rc *Receiver) Traces(w http.ResponseWriter, r *http.Request) {
	var request collectortrace.ExportTraceServiceRequest
	rc.serve(w, r, &request, func() []signal { return spansOf(request.GetResourceSpans()) }, func(rejected int64, why string) proto.Message {
		return &collectortrace.ExportTraceServiceResponse{
			PartialSuccess: &collectortrace.ExportTracePartialSuccess{RejectedSpans: rejected, ErrorMessage: why},
		}
	})
}

// Logs serves POST /v1/logs.
func (rc *Receiver) Logs(w http.ResponseWriter, r *http.Request) {
	var request collectorlogs.ExportLogsServiceRequest
	rc.serve(w, r, &request, func() []signal { return recordsOf(request.GetResourceLogs()) }, func(rejected int64, why string) proto.Message {
		return &collectorlogs.ExportLogsServiceResponse{
			PartialSuccess: &collectorlogs.ExportLogsPartialSuccess{RejectedLogRecords: rejected, ErrorMessage: why},
		}
	})
}

func (rc *Receiver) serve(w http.ResponseWriter, r *http.Request, request proto.Message, signals func() []signal, answer func(int64, string) proto.Message) {
	form, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if code, err := decode(w, r, form, request); err != nil {
		reply(w, form, code, &status.Status{Message: err.Error()})
		return
	}
	var messages [][]byte
	var rejected int64
	var why string
	for _, s := range signals() {
		more, err := rc.encode(s, creds.From(r.Context()))
		result := "read"
		if err != nil {
			rejected, why, result = rejected+1, cmp.Or(why, err.Error()), "rejected"
		} else if len(more) == 0 {
			result = "ignored"
		}
		rc.Metrics.OTLPRecords.WithLabelValues(result).Inc()
		messages = append(messages, more...)
	}
	for _, data := range messages {
		if _, err := rc.JS.Publish(r.Context(), bus.TelemetrySubject, data); err != nil {
			w.Header().Set("Retry-After", "1")
			reply(w, form, http.StatusServiceUnavailable, &status.Status{Message: "the telemetry was not stored: " + err.Error()})
			return
		}
	}
	reply(w, form, http.StatusOK, answer(rejected, why))
}

func decode(w http.ResponseWriter, r *http.Request, form string, request proto.Message) (code int, err error) {
	if form != protobufType && form != jsonType {
		return http.StatusUnsupportedMediaType, fmt.Errorf("the Content-Type must be %s or %s", protobufType, jsonType)
	}
	api.LimitBodyTime(w)
	body := r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return http.StatusBadRequest, err
		}
	}
	data, err := io.ReadAll(http.MaxBytesReader(w, body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge, fmt.Errorf("a request may hold %d MiB: lower the exporter's batch size", maxBodyBytes>>20)
	}
	if err == nil && form == jsonType {
		err = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(data, request)
	} else if err == nil {
		err = proto.Unmarshal(data, request)
	}
	return http.StatusBadRequest, err
}

func reply(w http.ResponseWriter, form string, code int, message proto.Message) {
	marshal := proto.Marshal
	if form != protobufType {
		form, marshal = jsonType, protojson.Marshal
	}
	data, _ := marshal(message) // it fails only for broken UTF-8 in an error's text
	w.Header().Set("Content-Type", form)
	w.WriteHeader(code)
	_, _ = w.Write(data)
}

// encode returns a signal's events as the stream holds them. If one cannot be judged, the rest still are.
func (rc *Receiver) encode(s signal, who creds.Identity) (messages [][]byte, failure error) {
	agent := text(s.attributes, "service.name")
	if who.Kind == creds.Agent {
		agent = who.Name
	}
	conversation := text(s.attributes, "gen_ai.conversation.id", "session.id")
	for _, e := range eventsOf(s) {
		e.Agent, e.Session = agent, cmp.Or(conversation, s.trace)
		if e.Agent == "" || e.Session == "" || max(len(e.Agent), len(e.Session), len(s.trace)) > schemas.MaxNameBytes {
			return nil, fmt.Errorf("it needs a service.name, and a gen_ai.conversation.id or a trace, of up to %d bytes", schemas.MaxNameBytes)
		}
		// Encode cuts a text that is too long.
		if _, err := eventjson.Encode(&e); err != nil {
			failure = err
			continue
		}
		data, err := eventjson.Marshal(held{Trace: s.trace, Conversation: conversation, Event: e})
		if failure = cmp.Or(failure, err); err == nil {
			messages = append(messages, data)
		}
	}
	return messages, failure
}
