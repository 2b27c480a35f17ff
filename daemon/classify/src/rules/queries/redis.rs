//! Judges Redis commands by their first two words.
//!
//! The tables write those words with a colon after each. `config:get:` is `CONFIG GET`, and `get:*`
//! is `GET` with any key.

use crate::{Class, pattern::matches, walk::Call};

const READS: &str = "\
    ping:* info:* get:* mget:* keys:* scan:* ttl:* type:* exists:* dbsize:* llen:* lrange:* \
    hget:* hgetall:* hkeys:* hlen:* smembers:* scard:* zcard:* zrange:* xlen:* strlen:* role:* \
    lastsave:* config:get: client:list: slowlog:get: memory:usage: memory:stats: cluster:info: \
    cluster:nodes: cluster:slots: cluster:shards: pttl:* hmget:* hvals:* hexists:* hscan:* sscan:* \
    zscan:* sismember:* zscore:* zrevrange:* zrangebyscore:* zcount:* lindex:* xinfo:* xrange:* \
    xpending:* object:* time: latency:latest: latency:doctor: memory:doctor: slowlog:len: \
    acl:list: acl:whoami: acl:users: pubsub:* sentinel:master*: sentinel:get-*: monitor: \
    echo:* randomkey:* getrange:* getbit:* bitcount:* hstrlen:* hrandfield:* srandmember:* \
    sinter:* sunion:* sdiff:* smismember:* zrank:* zrevrank:* zmscore:* zrevrangebyscore:* lpos:* \
    xrevrange:* xread:* geopos:* geodist:* geosearch:* expiretime:* dump:* command:* client:info: \
    client:getname: client:id: cluster:keyslot: cluster:myid: cluster:replicas: latency:history: \
    module:list: function:list: acl:getuser: acl:cat: sentinel:replicas: sentinel:slaves: \
    sentinel:sentinels: sentinel:ckquorum: json.get:* json.type:* ft.info:* ft.search:*";

const MILD: &str = "\
    set:* setex:* setnx:* incr*:* hset:* lpush:* rpush:* sadd:* zadd:* xadd:* publish:* \
    subscribe:* select:* auth:* bgsave:* bgrewriteaof:* save:* quit:* \
    mset:* hmset:* hsetnx:* hincr*:* decr*:* zincrby:* append:* pfadd:* pfcount:* geoadd:* \
    psubscribe:*";

const DESTRUCTIVE: &str = "\
    del:* unlink:* shutdown:* slaveof:* replicaof:* swapdb:* debug:* ltrim:* xtrim:* migrate:* \
    failover:* flush_all:* config:set: client:kill: cluster:reset: cluster:forget: \
    cluster:failover: acl:deluser: acl:setuser: script:flush:";

/// Judges text that has one command on each line.
pub fn redis_lines(call: &mut Call, text: &str) {
    for line in text.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        redis(call, &words);
    }
}

pub fn redis(call: &mut Call, words: &[&str]) {
    let first_two: Vec<String> = words.iter().take(2).map(|word| word.to_lowercase()).collect();
    let command = first_two.join(":") + ":";
    if matches("flushall:*|flushdb:*", &command) {
        call.mark_grave("empties a Redis database");
    } else if matches(DESTRUCTIVE, &command) {
        call.mark(Class::Destructive, format!("sends {} to the server", words.join(" ")));
    } else if matches("eval*|fcall:*|$*", &command) {
        call.mark(Class::Opaque, "has Redis run a script or an unknown command");
    } else if matches(MILD, &command) {
        call.mark_mild(format!("sends {} to the server", first_two.join(" ")));
    } else if !words.is_empty() && !matches(READS, &command) {
        call.mark_risky(format!("sends {} to the server", first_two.join(" ")));
    }
}
