package secret

import (
	"sort"
	"unicode/utf8"
)

// East Asian input methods type ASCII in full-width forms, which lie this far above it.
const (
	wideOffset = 'Ａ' - 'A'
	wideBytes  = len("Ａ")
)

// widePairs are the last two bytes of the full-width digits and letters.
var widePairs = []pairs{{"\xbc", byteRange(0x90, 0x99) + byteRange(0xa1, 0xba)}, {"\xbd", byteRange(0x81, 0x9a)}}

func byteRange(first, last byte) string {
	var all []byte
	for c := first; c <= last; c++ {
		all = append(all, c)
	}
	return string(all)
}

// narrow returns the ASCII of the full-width form at text[at], or 0.
func narrow(text string, at int) byte {
	if at < 0 || at >= len(text) || text[at] != 0xef && text[at] != 0xe3 {
		return 0
	}
	switch r, _ := utf8.DecodeRuneInString(text[at:]); {
	case r >= '！' && r <= '～':
		return byte(r - wideOffset)
	case r == '\u3000':
		return ' '
	}
	return 0
}

// findNarrowed searches a copy of text with its full-width words in ASCII. Punctuation
// is narrowed only inside such a word: elsewhere it is the sentence's.
func findNarrowed(text string, classes Class) []Finding {
	plain := make([]byte, 0, len(text))
	var narrowed []int // places in plain
	for at := 0; at < len(text); {
		if !alnum[narrow(text, at)] {
			plain = append(plain, text[at])
			at++
			continue
		}
		end := at
		for next := at; narrow(text, next) != 0; next += wideBytes {
			if alnum[narrow(text, next)] {
				end = next + wideBytes
			}
		}
		for ; at < end; at += wideBytes {
			narrowed = append(narrowed, len(plain))
			plain = append(plain, narrow(text, at))
		}
	}
	original := func(at int) int { return at + (wideBytes-1)*sort.SearchInts(narrowed, at) }
	found := Find(string(plain), classes)
	for i, f := range found {
		found[i].Start, found[i].End = original(f.Start), original(f.End)
	}
	return found
}
