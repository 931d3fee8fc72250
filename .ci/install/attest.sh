# shellcheck shell=bash
from_debian openssh-client jq
