const FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';

export const SERVICE_ACCOUNT_TOKEN = `${FOLDER}/token`;
export const SERVICE_ACCOUNT_CA = `${FOLDER}/ca.crt`;
