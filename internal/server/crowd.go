package server

import "runtime"

// Goroutines run in the order that they start. Ten thousand started at once
// would hold up every other client until the last had run.

// crowdStep senders are started before others get a turn.
const crowdStep = 32

// FlushInTurn is Flush for one of a crowd.
func (k *socket) FlushInTurn() {
	s := k.server
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		k.Flush()
	} else if s.crowd = append(s.crowd, k); !s.servingCrowd {
		s.servingCrowd = true
		s.workers.Go(s.serveCrowd)
	}
}

func (s *Server) serveCrowd() {
	for crowd := s.takeCrowd(); len(crowd) > 0; crowd = s.takeCrowd() {
		for i, k := range crowd {
			if k.Flush(); i%crowdStep == crowdStep-1 {
				runtime.Gosched()
			}
		}
	}
}

func (s *Server) takeCrowd() (crowd []*socket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	crowd, s.crowd, s.servingCrowd = s.crowd, nil, len(s.crowd) > 0
	return crowd
}

// closeInTurn closes one connection at a time. Hearing that one has ended costs
// far less than closing it, and others' requests are heard only after that.
func (k *socket) closeInTurn(cause error) {
	k.server.closingTurn.Lock()
	defer k.server.closingTurn.Unlock()
	k.session.Close(cause)
	runtime.Gosched() // to the sender, which closes the socket
}
