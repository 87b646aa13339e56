# shellcheck shell=bash
# Generated from the help texts by CompletionTest.
_millrace() {
  local current=${COMP_WORDS[COMP_CWORD]} next flags offered='' word
  case ${COMP_WORDS[1]} in
    store) next='ls verify repair dump' flags='--account --config --count --from --help --json --sd --store_dir --stream --subject -account -c -config -count -from -h -json -sd -store_dir -stream -subject' ;;
    import) next='' flags='--account --config --help --into --store_dir --stream -c -h -sd' ;;
    migrate) next='plan start status finish abort' flags='--drain --from --from-creds --from-nkey --from-tlsca --from-tlscert --from-tlsfirst --from-tlskey --help --replicas --stream --to --to-creds --to-nkey --to-tlsca --to-tlscert --to-tlsfirst --to-tlskey -h' ;;
    redrive) next='' flags='--consumer --creds --dry-run --help --js-domain --limit --newer-than --nkey --no-journal --older-than --password --reason --resend --seq --server --stream --subject --tlsca --tlscert --tlsfirst --tlskey --token --user -h -s' ;;
    explain) next='' flags='--creds --help --js-domain --json --nkey --password --server --tlsca --tlscert --tlsfirst --tlskey --token --user -h -s' ;;
    doctor) next='' flags='--config --creds --help --js-domain --json --nkey --password --server --store_dir --tlsca --tlscert --tlsfirst --tlskey --token --user -c -h -s -sd' ;;
    *) next='' flags='--addr --auth --client_advertise --cluster --cluster_advertise --cluster_listen --cluster_name --config --connect_retries --debug --help --http_port --https_port --jetstream --log --log_size_limit --logtime --logtime_utc --max_traced_msg_len --name --net --no_advertise --pass --pid --port --ports_file_dir --routes --server_name --signal --store_dir --tls --tlscacert --tlscert --tlskey --tlsverify --trace --user --version -D -DV -DVV -P -T -V -VV -a -c -h -js -l -m -ms -n -p -sd -sl -t -v' ;;
  esac
  if [[ ${COMP_WORDS[COMP_CWORD - 1]} =~ ^--?(sl|signal)$ ]]; then
    offered='stop quit term ldm reopen reload'
  elif [[ $current == -* ]]; then
    offered=$flags
  elif ((COMP_CWORD == 1)); then
    offered='store import migrate redrive explain doctor'
  elif ((COMP_CWORD == 2)); then
    offered=$next
  fi
  COMPREPLY=()
  for word in $offered; do
    if [[ $word == "$current"* ]]; then COMPREPLY+=("$word"); fi
  done
}
complete -o default -F _millrace millrace
