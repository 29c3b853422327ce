package flow

import (
	"net/mail"
	"strings"
	"unicode"
)

// A longer text with spaces is a message, unless it starts like a list of addresses.
const maxFirstAddressBytes = 1024

func mailboxes(value string) []*mail.Address {
	if !strings.Contains(value, "@") || strings.Contains(value, "://") {
		return nil
	}
	list, _ := mail.ParseAddressList(value) // other text gives none
	return list
}

// Recipients guesses where a call goes: to those of its arguments that are
// nothing but addresses. A bare number is more likely an amount or an id.
func Recipients(args string) []string {
	var found []string
	for _, value := range ArgTexts(args) {
		value = strings.TrimSpace(value)
		if len(value) > maxFirstAddressBytes && strings.ContainsFunc(value, unicode.IsSpace) && !strings.Contains(value[:maxFirstAddressBytes], "@") {
			continue
		}
		if list := mailboxes(value); list != nil {
			for _, address := range list {
				found = append(found, address.Address)
			}
		} else if kind := kindOf(canonical(value)); kind == URL && !strings.ContainsFunc(value, unicode.IsSpace) ||
			kind == Account && !isDigit(rune(value[0])) {
			found = append(found, value)
		}
	}
	return found
}

// WithoutRecipients removes from a call's arguments the e-mail addresses among
// its targets that the session has seen. An address made up for the call may be
// the content, so it stays.
func (m *Memory) WithoutRecipients(args string, targets []string) string {
	const maxRecipients = 64
	for _, target := range targets[:min(len(targets), maxRecipients)] {
		if newNeedle(target).kind == Email && !strings.ContainsAny(target, `"\`) && len(m.Sightings(target)) > 0 {
			args = strings.ReplaceAll(args, target, " ")
		}
	}
	return args
}
