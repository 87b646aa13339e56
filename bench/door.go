package main

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"net"
	"time"
)

// A door is a way into a server: its listener, the transport and the credentials.
type door struct {
	address   string
	tls       *tls.Config
	webSocket bool
	login     func(info []byte) string // fields for CONNECT, each with a comma after it
	onOpen    func()                   // if set, runs as soon as the port has taken the connection
}

// enter returns a connection that has read INFO and sent CONNECT.
func (d door) enter(deadline time.Time) (net.Conn, error) {
	socket, err := net.DialTimeout("tcp", d.address, time.Until(deadline))
	if err != nil {
		return nil, err
	}
	if d.onOpen != nil {
		d.onOpen()
	}
	socket.SetDeadline(deadline)
	socket.(*net.TCPConn).SetLinger(0) // or ports run out while connections are counted
	upgraded, err := d.greet(socket)
	if err != nil {
		socket.Close()
		return nil, fmt.Errorf("handshake: %w", err)
	}
	return upgraded, nil
}

func (d door) greet(socket net.Conn) (_ net.Conn, err error) {
	if d.webSocket {
		if socket, err = openWebSocket(socket, d.address); err != nil {
			return nil, err
		}
	}
	info, err := readUntil(socket, "\r\n") // the server speaks first
	if err != nil {
		return nil, err
	}
	if d.tls != nil {
		socket = tls.Client(socket, d.tls)
	}
	login := ""
	if d.login != nil {
		login = d.login(info)
	}
	_, err = fmt.Fprintf(socket,
		`CONNECT {%s"verbose":false,"pedantic":false,"protocol":1,"headers":true,"no_responders":true}`+"\r\n", login)
	return socket, err
}

// readUntil reads until the marker has come, and may read beyond it.
func readUntil(socket net.Conn, marker string) ([]byte, error) {
	buffer, size := make([]byte, 4096), 0
	for !bytes.Contains(buffer[:size], []byte(marker)) {
		n, err := socket.Read(buffer[size:])
		if size += n; err != nil || size == len(buffer) {
			return nil, fmt.Errorf("waiting for %q, got %.200q: %w", marker, buffer[:size], err)
		}
	}
	return buffer[:size], nil
}

func password(user string) func([]byte) string {
	return func([]byte) string { return fmt.Sprintf(`"user":%q,"pass":"secret",`, user) }
}
