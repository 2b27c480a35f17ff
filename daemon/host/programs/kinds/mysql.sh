# A database of MySQL or MariaDB. The arguments are its name, the password and the client's options. The
# copy is the engine's own dump, and the state names the server.

# With only a name, the variables of the engines' own images give root's password.
password=${2-${MARIADB_ROOT_PASSWORD:-${MYSQL_ROOT_PASSWORD-}}}
if [ $# -ge 2 ]; then shift 2; else set --; fi
options=$(quoted "$@")
case ${1-} in --defaults-* | --no-defaults) option_file=$1 ;; *) option_file='' ;; esac
if has mariadb; then client=mariadb; else client=mysql; fi
if has mariadb-dump; then dumper=mariadb-dump; else dumper=mysqldump; fi

# The usual option files, and then for every program what the caller's client connects with. A password in
# them would win over MYSQL_PWD.
print_options() {
  files=$(cat /etc/my.cnf /etc/mysql/my.cnf ~/.my.cnf 2>/dev/null)
  own=$(printf '%s\n' "$files" | sed -n '/^\[mysql\]/,/^\[/p' | grep -E '^ *(user|password|host|port|socket) *=')
  [ -z "$password" ] || own="$own
password=\"$(printf '%s\n' "$password" | sed 's/["\\]/\\&/g')\""
  printf '%s\n' "$files" '[client]' "$own" "[$program]" "$own"
}

connect() {
  program=$1
  shift
  case $options in
  *-defaults* | *--login-path*) { [ -z "$password" ] || export MYSQL_PWD="$password"; } && eval "$program $options \"\$@\"" ;;
  *) eval "$program --defaults-file=/dev/fd/9 $options \"\$@\"" 9<<END ;;
$(print_options)
END
  esac
}

sql() { connect $client --batch --raw --skip-column-names --unbuffered --default-character-set=utf8mb4 "$@"; }

names() {
  case ${first_argument?} in '' | *[\'\"\\\`]* | -*) refuse 'its name is empty, or has a character that cannot be passed on' ;; esac
  printf '%s\n' "$first_argument"
}

# A container that is made anew has another host name, so an id stands for that.
look() {
  sql -e "SELECT concat(if(count(*), 'present ', 'absent '), if(@@hostname RLIKE '^[0-9a-f]{12}\$', 'container', @@hostname), ':', @@port, @@datadir)
    FROM information_schema.schemata WHERE schema_name = '${name?}'"
}

dump() {
  help=$($dumper --help) || exit
  case $help in *set-gtid-purged*) set -- --set-gtid-purged=OFF "$@" ;; esac
  case $help in *dump-history*) set -- --dump-history "$@" ;; esac
  case $help in *column-statistics*) set -- --column-statistics=0 "$@" ;; esac
  connect $dumper --single-transaction --routines --events --triggers --hex-blob --no-tablespaces \
    --default-character-set=utf8mb4 "$@" --databases "$name"
}

# Prints why this user could not load a dump, if that is so. That must be known before anything is dropped.
lack_of_rights() {
  rights=$(sql -e 'SHOW GRANTS' | tr -d '\\`' | grep -F -e ' ON *.* ' -e " ON $name.* ")
  case $rights in *'ALL PRIVILEGES ON *.*'* | *SUPER*) return ;; *'ALL PRIVILEGES'* | *CREATE,*DROP,*'LOCK TABLES'*) ;; *)
    echo 'this user may not drop and create it, so only an administrator can restore its dump' && return
    ;;
  esac
  sql -e "SELECT DISTINCT 'other users define some of its views or routines, so only an administrator can restore its dump' FROM (
    SELECT definer FROM information_schema.views WHERE table_schema = '$name'
    UNION SELECT definer FROM information_schema.triggers WHERE trigger_schema = '$name'
    UNION SELECT definer FROM information_schema.routines WHERE routine_schema = '$name'
    UNION SELECT definer FROM information_schema.events WHERE event_schema = '$name') AS definers WHERE definer <> current_user()"
}

measure() {
  ! $dumper ${option_file:+"$option_file"} --print-defaults | grep -qE -- ' --(ignore|no.data|no.create|where|tab|xml|compatible|as.of)' ||
    refuse "error: an option file has $dumper leave things out"
  # This finds a missing program, and tables that the user may not read.
  dump --no-data >/dev/null || exit
  sql -e "SELECT floor(coalesce(sum(data_length), 0) / 1024) FROM information_schema.tables WHERE table_schema = '$name';
    SELECT DISTINCT 'remark its MyISAM or Aria tables are copied one after another' FROM information_schema.tables
    WHERE table_schema = '$name' AND engine IN ('MyISAM', 'Aria')" || exit
  lack_of_rights | sed 's/^/gap /'
}

save() { dump; }

# The grants on it, which no dump of one database holds. Only an administrator sees those on routines.
notes() {
  grants="SELECT concat('GRANT ', what, ' TO ', grantee, if(is_grantable = 'YES', ' WITH GRANT OPTION', ''), ';', char(9),
    'REVOKE ', what, ' FROM ', grantee, ';') FROM"
  table="' ON \`$name\`.\`', table_name, '\`'"
  sql -e "$grants (
    SELECT concat(privilege_type, ' ON \`', table_schema, '\`.*') AS what, grantee, is_grantable
      FROM information_schema.schema_privileges WHERE replace(table_schema, char(92), '') = '$name'
    UNION SELECT concat(privilege_type, $table), grantee, is_grantable FROM information_schema.table_privileges WHERE table_schema = '$name'
    UNION SELECT concat(privilege_type, ' (\`', column_name, '\`)', $table), grantee, is_grantable
      FROM information_schema.column_privileges WHERE table_schema = '$name') AS grants WHERE what NOT LIKE 'USAGE %'" || exit
  sql -e "$grants (SELECT concat(proc_priv, ' ON ', routine_type, ' \`$name\`.\`', routine_name, '\`') AS what,
    concat(quote(user), '@', quote(host)) AS grantee, 'NO' AS is_grantable FROM mysql.procs_priv
    WHERE db = '$name' AND proc_priv NOT LIKE '%Grant%') AS grants" 2>/dev/null || true
}

# Nothing can hold writers off from the undo's own dump until the drop. So the tables are dropped only if,
# under a lock, their sums are still those from before that dump.
print_dropping() {
  echo "SET lock_wait_timeout = 30; LOCK TABLES $(echo "$tables" | sed "s/\`,/\` WRITE,/g") WRITE; CHECKSUM TABLE $tables; SELECT 'end';"
  locked_sums=$(while IFS= read -r line && [ "$line" != end ]; do printf '%s\n' "$line"; done <&8)
  [ "$locked_sums" = "$sums" ] || refuse 'error: it is being written to, or could not be locked; stop its writers, and undo again'
  echo "SET foreign_key_checks = 0; DROP TABLE $tables;"
  true >"$scratch/dropping"
}

drop_tables() {
  scratch=$(mktemp -d) && mkfifo "$scratch/answers" || exit
  # shellcheck disable=SC2094 # It is a named pipe.
  print_dropping 8<"$scratch/answers" | sql "$name" >"$scratch/answers" && [ -e "$scratch/dropping" ]
  is_dropped=$?
  rm -r "$scratch"
  return $is_dropped
}

restore() {
  : "${was?}" "${now?}"
  tables=''
  if [ "${now%% *}" = present ]; then
    lack=$(lack_of_rights)
    [ -z "$lack" ] || refuse "error: $lack"
    tables=$(sql -e "SELECT concat('\`', replace(table_name, '\`', '\`\`'), '\`') FROM information_schema.tables
      WHERE table_schema = '$name' AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')" | paste -sd, -)
    [ -z "$tables" ] || sums=$(echo "CHECKSUM TABLE $tables;" | sql "$name") || exit
  fi
  wait_for_copy || exit
  [ -z "$tables" ] || drop_tables </dev/null || exit
  sql -e "DROP DATABASE IF EXISTS \`$name\`" </dev/null || exit
  # One statement that fails must not keep the other tables from coming back.
  said=$(sql --force --binary-mode --max-allowed-packet=1G 2>&1 >/dev/null) || refuse "$said"
  case $said in *ERROR*) refuse "$said" ;; esac
  [ "${was%% *}" = absent ] || statements_between "$(notes)" "${notes?}" | sql || exit
  echo restored
}
