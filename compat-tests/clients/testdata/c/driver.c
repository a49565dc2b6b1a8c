// Answers the commands in doc.go with Apache's multi-threaded C client.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zookeeper/zookeeper.h>

enum { SESSION_MILLIS = 40000, MAX_WORDS = 4, MAX_PATH = 256, MAX_DATA = 1 << 20 };

// The library's thread queues events in a pipe, whose writing end is the context.
static void note(zhandle_t *zk, int type, int state, const char *path, void *context) {
    (void)zk;
    int events = *(int *)context;
    if (type != ZOO_SESSION_EVENT) {
        dprintf(events, "%d %s\n", type, path);
    } else if (state == ZOO_EXPIRED_SESSION_STATE) {
        dprintf(events, "expired\n");
    }
}

static int ok(int code) {
    if (code == ZOK) printf("ok");
    return code;
}

static int create(zhandle_t *zk, const char *path, const char *data, int flags) {
    char created[MAX_PATH];
    int code = zoo_create(zk, path, data, (int)strlen(data), &ZOO_OPEN_ACL_UNSAFE, flags, created, sizeof created);
    if (code == ZOK) printf("%s", created);
    return code;
}

static int get(zhandle_t *zk, const char *path, int watch) {
    static char data[MAX_DATA];
    int length = sizeof data;
    struct Stat stat;
    int code = zoo_get(zk, path, watch, data, &length, &stat);
    if (code == ZOK) printf("%.*s %d %d", length, data, stat.version, stat.numChildren);
    return code;
}

static int exists(zhandle_t *zk, const char *path, int watch) {
    int code = zoo_exists(zk, path, watch, NULL);
    if (code != ZOK && code != ZNONODE) return code;
    printf(code == ZOK ? "true" : "false");
    return ZOK;
}

static int by_name(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

static int children(zhandle_t *zk, const char *path, int watch) {
    struct String_vector names;
    int code = zoo_get_children(zk, path, watch, &names);
    if (code != ZOK) return code;
    qsort(names.data, (size_t)names.count, sizeof *names.data, by_name);
    for (int i = 0; i < names.count; i++) printf("%s ", names.data[i]);
    return deallocate_String_vector(&names);
}

static int set(zhandle_t *zk, const char *path, const char *data, int version) {
    struct Stat stat;
    int code = zoo_set2(zk, path, data, (int)strlen(data), version, &stat);
    if (code == ZOK) printf("%d", stat.version);
    return code;
}

static int multi(zhandle_t *zk, const char *path, int version) {
    char child[MAX_PATH];
    snprintf(child, sizeof child, "%s/multi", path);
    zoo_op_t ops[2];
    zoo_op_result_t results[2];
    zoo_create_op_init(&ops[0], child, NULL, -1, &ZOO_OPEN_ACL_UNSAFE, 0, NULL, 0);
    zoo_check_op_init(&ops[1], path, version);
    return ok(zoo_multi(zk, 2, ops, results));
}

static int protect(zhandle_t *zk, const char *path) {
    struct ACL_vector acl;
    int code = zoo_set_acl(zk, path, -1, &ZOO_CREATOR_ALL_ACL);
    if (code == ZOK) code = zoo_get_acl(zk, path, &acl, NULL);
    if (code != ZOK) return code;
    for (int i = 0; i < acl.count; i++) printf("%s:%s:%d ", acl.data[i].id.scheme, acl.data[i].id.id, acl.data[i].perms);
    return deallocate_ACL_vector(&acl);
}

static int event(int events) {
    for (char c; read(events, &c, 1) == 1 && c != '\n';) putchar(c);
    return ZOK;
}

static int session(zhandle_t *zk) {
    const clientid_t *id = zoo_client_id(zk);
    printf("%" PRIx64 " ", (uint64_t)id->client_id);
    for (size_t i = 0; i < sizeof id->passwd; i++) printf("%02x", (unsigned char)id->passwd[i]);
    return ZOK;
}

// Prints the answer, less its newline, or returns an error.
static int answer(zhandle_t *zk, int events, char *line) {
    const char *words[MAX_WORDS];
    for (int i = 0; i < MAX_WORDS; i++) words[i] = line ? strsep(&line, " \n") : "";
    const char *command = words[0], *path = words[1];
    int watch = strcmp(words[2], "watch") == 0;
    if (strcmp(command, "create") == 0) return create(zk, path, words[2], atoi(words[3]));
    if (strcmp(command, "get") == 0) return get(zk, path, watch);
    if (strcmp(command, "exists") == 0) return exists(zk, path, watch);
    if (strcmp(command, "children") == 0) return children(zk, path, watch);
    if (strcmp(command, "set") == 0) return set(zk, path, words[2], atoi(words[3]));
    if (strcmp(command, "delete") == 0) return ok(zoo_delete(zk, path, atoi(words[2])));
    if (strcmp(command, "multi") == 0) return multi(zk, path, atoi(words[2]));
    if (strcmp(command, "auth") == 0) return ok(zoo_add_auth(zk, "digest", words[1], (int)strlen(words[1]), NULL, NULL));
    if (strcmp(command, "protect") == 0) return protect(zk, path);
    if (strcmp(command, "event") == 0) return event(events);
    if (strcmp(command, "session") == 0) return session(zk);
    if (strcmp(command, "close") == 0) return ok(zookeeper_close(zk));
    return ZUNIMPLEMENTED;
}

int main(int argc, char **argv) {
    int events[2];
    if (argc != 2 || pipe(events) != 0) return 1;
    zhandle_t *zk = zookeeper_init(argv[1], note, SESSION_MILLIS, NULL, &events[1], 0);
    if (zk == NULL) {
        perror("zookeeper_init");
        return 1;
    }
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        int code = answer(zk, events[0], line);
        if (code != ZOK) printf("error %d", code);
        putchar('\n');
        fflush(stdout);
    }
    free(line);
    return 0;
}
