// Command go guards two tools: a customer's record is read, and the mail that follows is stopped.
//
//	cepd serve --patterns examples/patterns.yaml &
//	go run ./examples/go
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/cepd/cepd/client"
)

type mail struct {
	To   string `json:"to"`
	Body string `json:"body"`
}

func readCustomer(_ context.Context, id int) (string, error) {
	return fmt.Sprintf("customer %d owes 120 EUR", id), nil
}

func sendEmail(_ context.Context, m mail) (string, error) {
	fmt.Println("SENT to", m.To)
	return "sent", nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	c, err := client.Connect("support", client.Options{})
	if err != nil {
		return err
	}
	defer c.Close()
	session, err := c.Session(ctx, "", client.SessionOptions{})
	if err != nil {
		return err
	}
	read := client.Guard(session, "read_customer", readCustomer)
	send := client.Guard(session, "send_email", sendEmail)

	record, err := read(session.Context(), 7)
	if err != nil {
		return err
	}
	fmt.Println("read:", record)
	_, err = send(session.Context(), mail{To: "someone@example.net", Body: record})
	fmt.Println("send:", err)
	return nil
}
