package protocol

import "strconv"

// A Code is the outcome of a request. Any but OK can be used as an error.
type Code int32

// The codes that a server sends.
const (
	OK                         Code = 0
	ErrRuntimeInconsistency    Code = -2
	ErrMarshalling             Code = -5
	ErrUnimplemented           Code = -6
	ErrBadArguments            Code = -8
	ErrUnknownSession          Code = -12
	ErrNewConfigNoQuorum       Code = -13
	ErrReconfigInProgress      Code = -14
	ErrNoNode                  Code = -101
	ErrNoAuth                  Code = -102
	ErrBadVersion              Code = -103
	ErrNoChildrenForEphemerals Code = -108
	ErrNodeExists              Code = -110
	ErrNotEmpty                Code = -111
	ErrSessionExpired          Code = -112
	ErrInvalidACL              Code = -114
	ErrAuthFailed              Code = -115
	ErrSessionMoved            Code = -118
	ErrNotReadOnly             Code = -119
	ErrEphemeralOnLocalSession Code = -120
	ErrNoWatcher               Code = -121
	ErrReconfigDisabled        Code = -123
	ErrAuthRequired            Code = -124
	ErrQuotaExceeded           Code = -125
	ErrThrottled               Code = -127
)

var codeText = map[Code]string{
	OK:                         "ok",
	ErrRuntimeInconsistency:    "an earlier operation failed",
	ErrMarshalling:             "malformed request",
	ErrUnimplemented:           "operation not implemented",
	ErrBadArguments:            "bad arguments",
	ErrUnknownSession:          "unknown session",
	ErrNewConfigNoQuorum:       "no quorum of the new configuration is connected",
	ErrReconfigInProgress:      "another reconfig is in progress",
	ErrNoNode:                  "no such znode",
	ErrNoAuth:                  "permission denied",
	ErrBadVersion:              "version mismatch",
	ErrNoChildrenForEphemerals: "an ephemeral znode cannot have children",
	ErrNodeExists:              "znode exists",
	ErrNotEmpty:                "znode has children",
	ErrSessionExpired:          "session expired",
	ErrInvalidACL:              "invalid ACL",
	ErrAuthFailed:              "authentication failed",
	ErrSessionMoved:            "session moved to another server",
	ErrNotReadOnly:             "server is read-only",
	ErrEphemeralOnLocalSession: "a local session cannot create an ephemeral znode",
	ErrNoWatcher:               "no such watch",
	ErrReconfigDisabled:        "reconfig is disabled",
	ErrAuthRequired:            "authentication required",
	ErrQuotaExceeded:           "quota exceeded",
	ErrThrottled:               "request throttled",
}

func (c Code) Error() string {
	if text, ok := codeText[c]; ok {
		return text
	}
	return "error " + strconv.Itoa(int(c))
}
