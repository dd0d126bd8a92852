export const table = new sst.aws.Dynamo("Table", {
  fields: { pk: "string", sk: "string" },
  primaryIndex: { hashKey: "pk", rangeKey: "sk" },
  stream: "new-image",
  // Only records that are meant to lapse, such as sessions, have one.
  ttl: "ttl",
  deletionProtection: $app.stage === "production",
});

export const bucket = new sst.aws.Bucket("Blobs", {
  cors: false,
  enforceHttps: true,
  // With the table's point-in-time recovery, this undoes a mistaken delete.
  versioning: true,
});

new aws.s3.BucketServerSideEncryptionConfiguration("BlobsEncryption", {
  bucket: bucket.name,
  rules: [{ applyServerSideEncryptionByDefault: { sseAlgorithm: "AES256" } }],
});

/** As far back as the table can be restored. */
const RECOVERY_DAYS = 35;

// Rehearse deletes runs itself, together with their records. Here only what was deleted or replaced goes.
new aws.s3.BucketLifecycleConfiguration("BlobsLifecycle", {
  bucket: bucket.name,
  rules: [
    {
      id: "forget-deleted",
      status: "Enabled",
      filter: {},
      noncurrentVersionExpiration: { noncurrentDays: RECOVERY_DAYS },
      expiration: { expiredObjectDeleteMarker: true },
    },
    // Parts of plans whose run was never started.
    { id: "forget-uploads", status: "Enabled", filter: { prefix: "uploads/" }, expiration: { days: 1 } },
  ],
});
