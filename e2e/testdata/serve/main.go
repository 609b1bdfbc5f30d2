// Serve prints a file by way of io.Copy to a socket, which uses sendfile.
package main

import (
	"io"
	"log"
	"net"
	"os"
)

func main() {
	file := must(os.Open(os.Args[1]))
	listener := must(net.Listen("tcp", "127.0.1.1:0")) // In the guests of scripts/kernels, 127.0.0.1 is the host.
	go func() {
		socket := must(listener.Accept())
		defer socket.Close()
		must(io.Copy(socket, file))
	}()
	must(io.Copy(os.Stdout, must(net.Dial("tcp", listener.Addr().String()))))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
