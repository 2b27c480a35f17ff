# A PostgreSQL database. The arguments are its name, or nothing for that of the address; the client's
# address; and its options. The copy is pg_dump's own archive, and the state names the server.

address=${2-}
# With only a name, the variable of the engine's own image gives the administrator.
[ $# != 1 ] || [ -z "${POSTGRES_USER-}" ] || export PGUSER="$POSTGRES_USER"
if [ $# -ge 2 ]; then shift 2; else set --; fi
options=$(quoted "$@")
export PGCONNECT_TIMEOUT=10

unescape() {
  rest=$1
  while [ "$rest" != "${rest#*%}" ]; do
    printf %s "${rest%%%*}"
    rest=${rest#*%}
    printf '%b' "\\0$(printf %o "0x${rest%"${rest#??}"}")"
    rest=${rest#??}
  done
  printf %s "$rest"
}

# A password moves from the address to the environment, where no other user sees it.
authority=${address#*://} && authority=${authority%%/*}
case $address:$authority in *://*:*:*@*)
  login=${authority%@*}
  PGPASSWORD=$(unescape "${login#*:}") && export PGPASSWORD
  address=${address%%://*}://${login%%:*}@${address#*"$login@"}
  ;;
esac
case $address in *password*=*) address=$(printf ' %s\n' "$address" | sed 's/password *= */password=/') ;; esac
rest=${address#*[ ?&]password=}
case $address in
*://*[?\&]password=*) secret=${rest%%&*} && rest=${rest#"$secret"} && rest=${rest#&} && secret=$(unescape "$secret") ;;
*\ password=\'*) secret=${rest#\'} && secret=${secret%%\'*} && rest=${rest#\'*\'} ;;
*\ password=*) secret=${rest%% *} && rest=${rest#"$secret"} ;;
*) false ;;
esac && export PGPASSWORD="$secret" && address=${address%password="${address#*[ ?&]password=}"}$rest && address=${address%[?&]}
address=${address# }

# Runs the program $1 on the database $2.
connect() {
  case $address in
  *://*\?*) target="$address&dbname=$2" ;;
  *://*) target="$address?dbname=$2" ;;
  *=*) target="$address dbname='$2'" ;;
  *) target=$2 ;;
  esac
  [ -n "$2" ] || target=$address
  program=$1
  shift 2
  eval "$program -w $options \${target:+-d \"\$target\"} \"\$@\""
}

sql() {
  database=$1
  shift
  connect psql "$database" -XqAt -v ON_ERROR_STOP=1 "$@"
}

query() { sql "${name?}" -c "SET statement_timeout = '30s'" -c "$1"; }

names() {
  case ${first_argument?}:$address in
  :*[=/]* | :) found=$(sql '' -c 'SELECT current_database()') || exit ;;
  *) found=${first_argument:-$address} ;;
  esac
  case $found in *[\'\"\\\&%=/]* | -*) refuse 'its name has a character that cannot be passed on' ;; esac
  printf '%s\n' "$found"
}

look() {
  state="SELECT CASE WHEN EXISTS (SELECT FROM pg_database WHERE datname = '$name') THEN 'present ' ELSE 'absent ' END ||
    system_identifier FROM pg_control_system()"
  said=$(sql "$name" -c "$state" 2>&1 >&3) || sql postgres -c "$state" 2>/dev/null | grep ^absent || refuse "$said"
} 3>&1

own_schemas="SELECT oid FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'"
in_extension="SELECT objid FROM pg_depend WHERE deptype = 'e'"
own_tables="pg_class WHERE relnamespace IN ($own_schemas) AND oid NOT IN ($in_extension)"
# Objects that lie in no schema. It takes an administrator to make most of them.
unplaced="SELECT * FROM (SELECT tableoid, oid FROM pg_cast UNION ALL SELECT tableoid, oid FROM pg_foreign_data_wrapper
  UNION ALL SELECT tableoid, oid FROM pg_am UNION ALL SELECT tableoid, oid FROM pg_language
  UNION ALL SELECT tableoid, oid FROM pg_transform) AS objects (class, id) WHERE id >= 16384 AND id NOT IN ($in_extension OR deptype = 'i')"
administrator=10::oid

dump() { connect pg_dump "$name" --format=custom --compress=0 --lock-wait-timeout=30000 "$@"; }

measure() {
  { has pg_dump && has pg_restore; } || refuse 'pg_dump or pg_restore is not installed there'
  # This finds a pg_dump that is too old, and tables that the user may not read.
  dump --schema-only >/dev/null || exit
  query "SELECT (coalesce(sum(pg_table_size(oid)), 0)::bigint + pg_table_size('pg_largeobject')) / 1024 || CASE WHEN EXISTS (
      SELECT FROM (SELECT relowner FROM $own_tables UNION SELECT defaclrole FROM pg_default_acl
        UNION SELECT proowner FROM pg_proc WHERE pronamespace IN ($own_schemas) AND oid NOT IN ($in_extension)
        UNION SELECT $administrator FROM ($unplaced) AS unplaced
        UNION SELECT nspowner FROM pg_namespace WHERE oid IN ($own_schemas) AND nspname <> 'public') AS owners
      WHERE NOT pg_has_role(relowner, 'usage'))
    THEN E'\ngap other roles own some of it, so only an administrator can restore its dump' ELSE '' END
    FROM $own_tables AND relkind = 'r'"
}

save() { dump; }

# The owners, grants and settings of the database and of the schema public, neither of which a restore drops.
# The first line has what only a new database can be given.
notes() {
  query "WITH kept (object, owner, acl) AS (
      SELECT format('DATABASE %I', datname), datdba, coalesce(datacl, acldefault('d', datdba)) FROM pg_database WHERE datname = current_database()
      UNION ALL SELECT 'SCHEMA public', nspowner, coalesce(nspacl, acldefault('n', nspowner)) FROM pg_namespace WHERE nspname = 'public')
    SELECT format(E'-- %s %s %s\t\nALTER DATABASE %4\$I CONNECTION LIMIT %5\$s;\t\nCOMMENT ON DATABASE %4\$I IS %6\$L;\t', encoding, datcollate,
      datctype, datname, datconnlimit, translate(shobj_description(oid, 'pg_database'), E'\t\n', '  '))
      FROM pg_database WHERE datname = current_database()
    UNION ALL SELECT format(E'ALTER %s OWNER TO %s;\t', object, owner::regrole) FROM kept
    UNION ALL SELECT format(E'GRANT %1\$s ON %2\$s TO %3\$s%4\$s;\tREVOKE %1\$s ON %2\$s FROM %3\$s CASCADE;', privilege_type, object,
      CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
      FROM kept, aclexplode(acl)
    UNION ALL SELECT format(E'SELECT set_config(%1\$L, %2\$L, true); ALTER %3\$s SET %1\$s FROM CURRENT; RESET %1\$s;\tALTER %3\$s RESET %1\$s;',
      split_part(setting, '=', 1), substr(setting, strpos(setting, '=') + 1),
      concat('ROLE ' || nullif(setrole, 0)::regrole || ' IN ', 'DATABASE ', quote_ident(current_database())))
      FROM pg_db_role_setting, unnest(setconfig) AS setting
      WHERE setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database())"
}

# Prints SQL that runs each statement which the query $1 gives.
each() { echo "DO \$each\$ DECLARE statement text; BEGIN FOR statement IN $1 LOOP EXECUTE statement; END LOOP; END \$each\$;"; }

# An extension that only an administrator could make again stays. Default grants go first, since they would
# be added to each table that is restored.
print_emptying() {
  # A waiting writer that has read a table would deadlock with us.
  echo "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))
    AND pg_has_role(usesysid, 'usage') AND pid IN (SELECT pid FROM pg_locks WHERE granted AND locktype = 'relation');"
  each "SELECT format('DROP EVENT TRIGGER %I', evtname) FROM pg_event_trigger WHERE oid NOT IN ($in_extension)
    UNION ALL SELECT format('DROP PUBLICATION %I', pubname) FROM pg_publication
    UNION ALL SELECT format('DROP SERVER %I CASCADE', srvname) FROM pg_foreign_server WHERE oid NOT IN ($in_extension)
    UNION ALL SELECT format('SELECT lo_unlink(%s)', oid) FROM pg_largeobject_metadata
    UNION ALL SELECT DISTINCT format('ALTER DEFAULT PRIVILEGES FOR ROLE %s %s REVOKE ALL ON %s FROM %s', defaclrole::regrole,
      'IN SCHEMA ' || nullif(defaclnamespace, 0)::regnamespace,
      CASE defaclobjtype WHEN 'r' THEN 'TABLES' WHEN 'S' THEN 'SEQUENCES' WHEN 'f' THEN 'FUNCTIONS' WHEN 'T' THEN 'TYPES' ELSE 'SCHEMAS' END,
      CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
      FROM pg_default_acl, aclexplode(defaclacl) WHERE defaclnamespace <> 0 OR grantee NOT IN (0, defaclrole)"
  each "SELECT format('DROP EXTENSION IF EXISTS %I CASCADE', extname) FROM pg_extension
    WHERE extname <> 'plpgsql' AND pg_has_role(extowner, 'usage')"
  each "SELECT unnest(array_agg(format('DROP %s IF EXISTS %s CASCADE', replace(type, 'statistics object', 'statistics'), identity)
      ORDER BY type <> 'table'))
    FROM pg_depend, pg_identify_object(classid, objid, 0)
    WHERE refclassid = 'pg_namespace'::regclass AND refobjid IN ($own_schemas) AND deptype = 'n' AND type <> 'extension'
    AND objid NOT IN ($in_extension)"
  each "SELECT format('DROP %s IF EXISTS %s CASCADE', replace(type, '-', ' '), identity)
    FROM ($unplaced) AS unplaced, pg_identify_object(class, id, 0)"
  each "SELECT format('DROP SCHEMA %I', nspname) FROM pg_namespace WHERE oid IN ($own_schemas) AND nspname <> 'public'
    AND oid NOT IN (SELECT extnamespace FROM pg_extension) AND oid NOT IN ($in_extension)"
  echo "DO \$\$ BEGIN IF to_regnamespace('public') IS NULL THEN CREATE SCHEMA public; END IF; END \$\$;"
}

# The first lines are fitted to what has stayed, and to a server that is older than pg_restore.
print_loading() {
  { pg_restore --file=- "$1" && printf '%s\n' '\echo restored'; } | sed '1,/^COPY /{
    /^COMMENT ON EXTENSION .*;$/d
    /^SET transaction_timeout = 0;$/d
    s/^CREATE SCHEMA \([^ ]*;\)$/CREATE SCHEMA IF NOT EXISTS \1/
  }'
}

# Writers wait from before the undo's own dump until the end, and a restore that fails changes nothing.
print_replacing() {
  printf '%s\n' "BEGIN; SET client_min_messages = error; SET lock_timeout = '30s';"
  each "SELECT format('LOCK TABLE %s IN EXCLUSIVE MODE', oid::regclass) FROM $own_tables AND relkind IN ('r', 'p')"
  printf '%s\n' "SELECT 'ready';" '\o /dev/null'
  read -r _ || return
  : "${was?}" "${notes?}"
  if [ "${was%% *}" = absent ] || [ "${present_notes%%ALTER*}" != "${notes%%ALTER*}" ]; then
    printf '%s\n' 'COMMIT;' '\connect postgres' "DROP DATABASE \"$name\";"
    if [ "${was%% *}" = absent ]; then printf '%s\n' '\echo restored'; else print_loading --create; fi
  else
    print_emptying
    statements_between "$present_notes" "${notes?}"
    print_loading --single-transaction
  fi
}

restore() {
  if [ "${now?}" = "absent ${was#* }" ]; then
    wait_for_copy && print_loading --create | sql postgres -o /dev/null
  else
    present_notes=$(notes) && print_replacing | { sql "$name" || echo failed; }
  fi
}
