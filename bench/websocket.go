package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
)

// A webSocket carries a stream of bytes in binary frames.
type webSocket struct {
	net.Conn
	in    *bufio.Reader
	left  int // of the frame being read
	frame []byte
}

func openWebSocket(socket net.Conn, host string) (net.Conn, error) {
	fmt.Fprintf(socket, "GET / HTTP/1.1\r\nHost: %s\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"+
		"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n", host)
	w := &webSocket{Conn: socket, in: bufio.NewReader(socket)}
	response, err := http.ReadResponse(w.in, nil)
	if err == nil && response.StatusCode != http.StatusSwitchingProtocols {
		err = fmt.Errorf("upgrade answered with %s", response.Status)
	}
	return w, err
}

func (w *webSocket) Read(into []byte) (int, error) {
	for w.left == 0 {
		if err := w.readHeader(); err != nil {
			return 0, err
		}
	}
	n, err := w.in.Read(into[:min(len(into), w.left)])
	w.left -= n
	return n, err
}

func (w *webSocket) readHeader() error {
	var start [2]byte
	if _, err := io.ReadFull(w.in, start[:]); err != nil {
		return err
	}
	if opcode := start[0] & 0x0f; opcode != 0 && opcode != 2 {
		return fmt.Errorf("WebSocket frame with opcode %d", opcode)
	}
	var length [8]byte
	var err error
	switch short := start[1] & 0x7f; short {
	case 126:
		_, err = io.ReadFull(w.in, length[6:])
	case 127:
		_, err = io.ReadFull(w.in, length[:])
	default:
		length[7] = short
	}
	w.left = int(binary.BigEndian.Uint64(length[:]))
	return err
}

func (w *webSocket) Write(payload []byte) (int, error) {
	const finalBinary, masked, mask = 0x82, 0x80, 0x5a3c96e1_5a3c96e1
	frame := append(w.frame[:0], finalBinary)
	switch size := len(payload); {
	case size < 126:
		frame = append(frame, masked|byte(size))
	case size < 1<<16:
		frame = binary.BigEndian.AppendUint16(append(frame, masked|126), uint16(size))
	default:
		frame = binary.BigEndian.AppendUint64(append(frame, masked|127), uint64(size))
	}
	frame = binary.LittleEndian.AppendUint32(frame, mask>>32)
	start := len(frame)
	frame = append(append(frame, payload...), make([]byte, 7)...)
	for at := start; at < start+len(payload); at += 8 {
		binary.LittleEndian.PutUint64(frame[at:], binary.LittleEndian.Uint64(frame[at:])^mask)
	}
	w.frame = frame
	_, err := w.Conn.Write(frame[:start+len(payload)])
	return len(payload), err
}
